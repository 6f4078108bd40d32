"""What a channel of an LSL stream is, alike whether it comes live or from an XDF file."""

from nocio.io.channels import guess_kind


def name_and_kind(
    *, label: str, channel_type: str, unit: str, stream_name: str, stream_type: str, place: int, width: int
) -> tuple[str, str]:
    """For the channel at this place, from 0, among `width`. The kind is `other` if nothing suggests one."""
    name = label or (stream_name if width == 1 else f"{stream_name} {place + 1}")
    # A stream's type and name speak for a channel only if that has no label, or no neighbours.
    hints = ["", channel_type, *((stream_type, stream_name) if width == 1 or not label else ())]
    kinds = (guess_kind(f"{hint} {name}".strip(), unit) for hint in hints)
    return name, next((kind for kind in kinds if kind != "other"), "other")
