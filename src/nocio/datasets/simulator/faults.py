"""The faults that can be planted, each on request alone."""

from collections.abc import Iterable

from nocio.core.errors import NocioError, unknown

# Each fault, with the layouts that can hold it.
FAULTS = {
    "no-response": ("bids", "xite", "biovid"),
    "duplicates": ("bids", "xite", "biovid"),
    "elapsed-time": ("bids", "xite"),
    "trial-length": ("bids", "biovid"),
    "file-order": ("bids", "biovid"),
    "missing-data": ("bids", "xite", "biovid"),
    "constant-labels": ("bids",),
    "person-identity": ("bids", "biovid"),
    "flat-trials": ("biovid",),
}


def check_faults(faults: Iterable[str], layout: str) -> frozenset[str]:
    faults = frozenset(faults)
    for fault in sorted(faults):
        if fault not in FAULTS:
            raise unknown("fault", fault, FAULTS)
        if layout not in FAULTS[fault]:
            raise NocioError(f"The layout {layout} can't hold the fault {fault}. Use: {', '.join(FAULTS[fault])}.")
    return faults
