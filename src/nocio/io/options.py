"""What a user can say about a file that the file itself does not."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each field has an option on the command line, and a key in `study.toml`.

    Attributes:
        rate_hz: `--rate`: samples per second, for a file without times.
        channels: `--channel NAME=KIND`: a channel's name or its column number, from 1, to a kind or `kind_site`.
        time_unit: `--time-unit`: `s`, `ms`, `us` or `ns`, for a column of plain numbers.
        decimal: `--decimal`: `.` or `,`.
        date_order: `--date-order`: `dmy` or `mdy`.
        time_zone: `--time-zone`: an IANA name, for clock times without an offset.
    """

    rate_hz: float | None = None
    channels: Mapping[str, str] = field(default_factory=dict)
    time_unit: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    time_zone: str | None = None
