"""Durations and dates, as people type them."""

import re
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal

from prefixlab.core.errors import InputError, shorten

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
YEARS = range(2000, 3000)
OUTSIDE_YEARS = f"a date must be between the years {YEARS[0]} and {YEARS[-1]}"
LONGEST = 3650 * DAY

_UNITS = {
    name: size
    for size, names in (
        (1, "ms msec millisecond milliseconds"),
        (SECOND, "s sec secs second seconds"),
        (MINUTE, "m min mins minute minutes"),
        (HOUR, "h hr hrs hour hours"),
        (DAY, "d day days"),
        (7 * DAY, "w week weeks"),
    )
    for name in names.split()
}
_TERM = re.compile(r"(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)[\s,]*(?:and\s+)?")
_CLOCK = re.compile(r"(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_ISO = re.compile(r"p(\d+d)?(?:t(.+))?")
_DATE_FORMS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %m %Y", "%m %d %Y")


class Duration(int):
    """A length of time in milliseconds."""

    __slots__ = ()

    @classmethod
    def parse(cls, value: object) -> "Duration":
        """Read "90s", "1h 30m", "5 minutes", "PT5M" or "00:05:00"."""
        if isinstance(value, Duration):
            return value
        text = shorten(str(value).strip().lower())
        if text == "0":
            return cls(0)
        if re.fullmatch(r"[\d.]+", text):
            raise InputError(f'{text} has no unit; write "{text}s" or "{text}m"')
        if text.startswith("-"):
            raise InputError(f"{text} is negative; a duration is 0 or more")
        terms = text
        if clock := _CLOCK.fullmatch(text):
            terms = "{}h{}m{}s".format(*clock.groups())
        elif iso := _ISO.fullmatch(text):
            terms = "".join(iso.groups(""))
        found = _TERM.findall(terms)
        if not found or _TERM.sub("", terms) or any(unit not in _UNITS for _, unit in found):
            raise InputError(f'{text!r} is not a duration; write one like "90s", "5m" or "1h 30m"')
        total = sum(Decimal(count) * _UNITS[unit] for count, unit in found)
        if total > LONGEST:
            raise InputError(f"{text} is longer than the limit of ten years")
        return cls(round(total))

    def __str__(self) -> str:
        hours, rest = divmod(int(self), HOUR)
        minutes, rest = divmod(rest, MINUTE)
        counts = ((hours, "h"), (minutes, "m"), (Decimal(rest) / SECOND, "s"))
        return "".join(f"{count}{unit}" for count, unit in counts if count) or "0s"


class Interval(Duration):
    """How often something is done; 0 for never."""

    __slots__ = ()

    @classmethod
    def parse(cls, value: object) -> "Interval":
        return cls(0 if str(value).lower() in ("never", "off", "none", "false") else Duration.parse(value))

    @classmethod
    def within(cls, ttl: int) -> "Interval":
        """Often enough to renew an entry, with a fifth of its lifetime to spare."""
        return cls(ttl * 4 // 5)

    def __str__(self) -> str:
        return super().__str__() if self else "never"


def roughly(length: int, characters: int) -> str:
    """A length of time in so many characters, to the finest unit that fits."""
    forms = (str(Duration(length - length % unit)) for unit in (1, 100, SECOND, MINUTE, HOUR))
    return next((form for form in forms if len(form) <= characters and length < 3 * DAY), f"{length // DAY}d")


def parse_date(value: object) -> date:
    """Read a date in any spelling that can mean only one day."""
    text = shorten(str(value).strip())
    if text.lower() == "today":
        return date.today()
    with suppress(ValueError):
        return datetime.fromisoformat(text).date()
    words = re.sub(r"[\s,./-]+", " ", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    readings = set()
    for form in _DATE_FORMS:
        with suppress(ValueError):
            readings.add(datetime.strptime(words, form).date())
    if len(readings) > 1:
        raise InputError(f"{text!r} could be {' or '.join(map(str, sorted(readings)))}; write one of those")
    if not readings:
        raise InputError(f"{text!r} is not a date; write one like 2026-09-27")
    return readings.pop()


def parse_moment(value: object) -> datetime:
    try:
        return datetime.fromisoformat(str(value).strip().upper())
    except ValueError:
        raise InputError(
            f"{shorten(str(value))!r} is not a date and time; write one like 2027-01-04T09:00Z"
        ) from None
