"""What a channel measures, told from its name and unit, and skin conductance in microsiemens."""

import re
from dataclasses import dataclass

import numpy as np

from nocio.core.errors import unknown
from nocio.core.signal import KINDS, Samples, Signal, kind_of
from nocio.io import limits
from nocio.io.options import ReadOptions

# Whole words of a name. The first kind that matches wins, so `ECG heart rate` is no ECG and `skin temp` no EDA.
_KIND_WORDS = {
    "marker": r"markers?|triggers?|trig|ttl|events?|stim|stimul(us|i)|status|digital|annotations?",
    "hr": r"hr|bpm|heart ?rate|pulse ?rate|(ecg|ekg|ppg|bvp|cardiac) ?rate",
    "temp": r"te?mp|temperature|skt|skintemp",
    "eda": r"eda|gsr|sc|scl|scr|edr|edl|edabitrev|electro ?dermal|galvanic|(skin ?)?conductance|skin ?resistance",
    "ecg": r"ecg|ekg|ecgbit(rev)?|electrocardiogra(m|phy)",
    "emg": r"[sf]?emg|emgbit(rev)?|electromyogra(m|phy)",
    "ppg": r"ppg|bvp|pleth|pulse|cardiac|(photo)?plethysmogra(m|ph|phy)",
    "resp": r"resp|rsp|rip|pzt|respirat(ion|ory)|breath(ing)?",
    "pupil": r"pupil(size|diameter|area|lometry)?",
    "acc": r"acc[xyz]?|accel[xyz]?|accelerometer|acceleration",
}
_EMG_SITES = {
    "corrugator": r"corrugator|corr?|cs|corrug",
    "zygomaticus": r"zygomatic(us)?|zyg|zygo|zm",
    "trapezius": r"trapezius|trap|tra",
    "orbicularis": r"orbicularis|orb",
    "frontalis": r"frontalis",
    "masseter": r"masseter",
}
_MUSCLES = r"corrugator|zygomaticus|trapezius|orbicularis|frontalis|masseter"
_ECG_LEADS = r"(lead )?(ml)?i{1,3}|av[rlf]|v ?[1-6]?|mcl ?1?"
# Words for something computed from a signal, or said about it.
_DERIVED = (
    r"differentiated|derivative|deriv|diff|slope|phasic|tonic|driver|range|quality|valid|validity|confidence|"
    r"artifacts?|artefacts?|peaks?|troughs?|onsets?|offsets?|amplitude|height|latency|rise ?time|recovery|count|"
    r"phase|rate|r ?r|ibi|hrv|intervals?|rvt|std|sd|time|timestamps?|position|pos|gaze|high ?pass"
)
_LOST_PUPIL = -1.0  # what several eye trackers write during a blink
_RESISTANCE = r"resistance"
_PREFIXES = {"": 1.0, "m": 1e-3, "milli": 1e-3, "u": 1e-6, "micro": 1e-6, "n": 1e-9, "nano": 1e-9}
_OHM_PREFIXES = {"": 1.0, "k": 1e3, "kilo": 1e3, "kil": 1e3, "m": 1e6, "meg": 1e6, "mega": 1e6}
_NAME_AND_UNIT = re.compile(r"(.*?\S)\s*[(\[\uff08]\s*([^()\[\]]+?)\s*[)\]\uff09]\s*")
_UNIT = re.compile(
    r"(?i)([munk]|micro|milli|nano|kilo|mega?)?[ -]?(s|siemens|mhos?|ohms?|v|volts?|g)|"
    r"[cm]m|px|pixels?|bpm|hz|%|a\.?u\.?|adc|(°|deg ?)?[cf]|celsius|m/s(\^?2|²)"
)
_NO_UNIT = ("", "n/a", "na", "none", "*", "-", "no_units", "nan")


def make_signal(
    name: str,
    samples: Samples,
    *,
    rate_hz: float,
    options: ReadOptions,
    unit: str = "",
    start_s: float = 0.0,
    number: int | None = None,
    kind: str | None = None,
    channels: tuple[str, ...] = (),
) -> Signal:
    """One channel of a file as a Signal: floats, without infinities, and skin conductance in `uS`.

    Its kind comes from `options.channels`, by name or by its column `number` (from 1), else from `kind`, else from
    its name and unit. Where the user gave a kind to another channel, this one does not compete for it.
    """
    name = name.strip()
    limits.check_signal(f"Channel {name!r}", rate_hz=rate_hz, samples=len(samples))
    stem, unit_in_name = split_unit(name)
    unit = unit_in_name if unit.strip().lower() in _NO_UNIT else unit.strip()
    key = _chosen_key(name, number, options)
    if key is None:
        key = kind or guess_kind(stem, unit)
        if key != "marker" and key in map(parse_key, options.channels.values()):
            key = "other"
    kind, _, site = key.partition("_")
    factor, inverse, unit = _conductance(stem, unit) if kind == "eda" else (1.0, False, unit)
    converted = _Converted(samples, factor, inverse, lost=_LOST_PUPIL if kind == "pupil" else None)
    return Signal(
        name=name,
        kind=kind,
        site=site,
        samples=converted[:] if isinstance(samples, np.ndarray) else converted,
        rate_hz=float(rate_hz),
        unit="uS" if _is_microsiemens(unit) else unit,
        start_s=float(start_s),
        channels=channels,
    )


def guess_kind(name: str, unit: str = "") -> str:
    """The kind, or `emg_site`, that a channel's name and unit suggest; `other` if none."""
    words = _words(name)
    kind = next((kind for kind, pattern in _KIND_WORDS.items() if _has(pattern, words)), None)
    if kind == "marker" or (kind == "hr" and not _has(r"variability|hrv|quality|confidence|time|resp|rsp", words)):
        return kind
    if _has(_DERIVED, words) or (kind == "pupil" and _has("[xy]", words)) or unit.lower().endswith(("s/s", "s/sec")):
        return "other"
    if unit.lower() in ("bpm", "beats/min", "/min", "1/min"):
        return "hr" if kind in ("ecg", "ppg") else "other"
    if kind == "emg" or (kind is None and _has(_MUSCLES, words)):
        return next((f"emg_{site}" for site, pattern in _EMG_SITES.items() if _has(pattern, words)), "emg")
    if kind is None and _is_microsiemens(unit):
        return "eda"
    if kind is None and unit.lower() == "mv" and re.fullmatch(_ECG_LEADS, words):
        return "ecg"
    return kind or "other"


def split_unit(name: str) -> tuple[str, str]:
    """`EDA (µS)` as `EDA` and `µS`. Brackets that hold no unit, as in `EMG (corrugator)`, stay in the name."""
    match = _NAME_AND_UNIT.fullmatch(name)
    if match and _UNIT.fullmatch(_plain(match[2])):
        return match[1], match[2]
    match = re.fullmatch(r"(?i)(.+?)[ _/-]+([un]s|microsiemens|k?ohms?)", _plain(name))
    if match and _has(_KIND_WORDS["eda"], _words(match[1])):
        return match[1], match[2]
    return name, ""


def parse_key(value: str) -> str:
    """The checked right-hand side of `--channel NAME=KIND`."""
    key = value.strip().lower()
    if kind_of(key) not in KINDS:
        raise unknown("kind of signal", value, (*KINDS, "emg_SITE"))
    return key


def is_named(wanted: str, name: str) -> bool:
    """Whether the user means this channel: in any letter case, with or without its unit."""
    return wanted.strip().casefold() in (name.casefold(), split_unit(name)[0].casefold())


def _chosen_key(name: str, number: int | None, options: ReadOptions) -> str | None:
    for wanted, value in options.channels.items():
        if is_named(wanted, name) or wanted.strip() == str(number):
            return parse_key(value)
    return None


def _words(name: str) -> str:
    """`SkinConductance_1` as `skin conductance 1`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", name)
    return " ".join(re.findall(r"[^\W\d_]+|\d+", spaced.lower()))


def _has(pattern: str, words: str) -> bool:
    return re.search(rf"\b(?:{pattern})\b", words) is not None


def _plain(unit: str) -> str:
    """Micro and ohm each have two code points, and a header in capitals has a third for micro."""
    return re.sub("[\u03a9\u2126]", "ohm", re.sub("[\u00b5\u03bc\u039c]", "u", unit))


def _is_microsiemens(unit: str) -> bool:
    """Not `us`, which outside an EDA channel is microseconds."""
    return re.fullmatch(r"uS|(?i:(u|micro)[ _-]?(siemens?|mhos?))|[Mm]icro ?S", _plain(unit)) is not None


def _conductance(name: str, unit: str) -> tuple[float, bool, str]:
    """For an EDA channel: a factor, whether it is divided by the samples, and the unit that results."""
    plain = _plain(unit).lower()
    if (match := re.fullmatch(r"(.*?)[ _-]?(s|siemens?|mhos?)", plain)) and match[1] in _PREFIXES:
        return round(_PREFIXES[match[1]] * 1e6, 3), False, "uS"
    if (match := re.fullmatch(r"(.*?)[ _-]?ohms?", plain)) and match[1] in _OHM_PREFIXES:
        return 1e6 / _OHM_PREFIXES[match[1]], True, "uS"
    if _has(_RESISTANCE, _words(name)):
        return 1000.0, True, ""  # microsiemens only if these were kilohms, which the file does not say
    return 1.0, False, unit


@dataclass(frozen=True, eq=False)
class _Converted:
    source: Samples
    factor: float
    inverse: bool
    lost: float | None

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, index: slice, /) -> np.ndarray:
        values = np.asarray(self.source[index], dtype=float)
        with np.errstate(all="ignore"):
            if self.inverse:
                values = np.where(values > 0, self.factor / values, np.nan)
            elif self.factor != 1:
                values = values * self.factor
        missing = np.isinf(values) if self.lost is None else np.isinf(values) | (values == self.lost)
        return np.where(missing, np.nan, values) if missing.any() else values
