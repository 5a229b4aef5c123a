"""The asserted string formats."""

import calendar
import ipaddress
import re
from collections.abc import Callable

_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)", re.ASCII)
_TIME = re.compile(r"(\d\d):(\d\d):(\d\d)(?:\.\d+)?(?:[Zz]|([+-])(\d\d):(\d\d))", re.ASCII)
_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_LOCAL_PART = re.compile(rf'{_ATOM}(?:\.{_ATOM})*|"(?:[ !#-\[\]-~]|\\[ -~])*"')
_LABEL = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?")
_UNIT = r"[A-Za-z0-9._~!$&'()*+,;=-]|%[0-9A-Fa-f]{2}"
_URI = re.compile(
    r"[A-Za-z][A-Za-z0-9+.-]*:"
    rf"(?://(?:(?:{_UNIT}|:)*@)?(?:\[(?P<ip>[0-9A-Fa-f:.]+)\]|(?:{_UNIT})*)(?::[0-9]*)?"
    rf"(?:/(?:{_UNIT}|[:@/])*)?|(?!//)(?:{_UNIT}|[:@/])*)"
    rf"(?:\?(?:{_UNIT}|[:@/?])*)?(?:#(?:{_UNIT}|[:@/?])*)?"
)
_UUID = re.compile(r"[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}")
_DECIMAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")


def has_format(name: str, text: str) -> bool:
    """Any other format is an annotation, which every text meets."""
    return name not in _FORMATS or bool(_FORMATS[name](text))


def _date(text: str) -> bool:
    if not (parts := _DATE.fullmatch(text)):
        return False
    year, month, day = map(int, parts.groups())
    return 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year or 2000, month)[1]


def _date_time(text: str) -> bool:
    if not (
        _date(text[:10]) and text[10:11] in ("T", "t") and (time := _TIME.fullmatch(text[11:]))
    ):
        return False
    hour, minute, second, off_hour, off_minute = (int(time[i] or 0) for i in (1, 2, 3, 5, 6))
    offset = (off_hour * 60 + off_minute) * (-1 if time[4] == "-" else 1)
    leap_second = second == 60 and (hour * 60 + minute - offset) % 1440 == 1439
    in_range = max(hour, off_hour) < 24 and max(minute, off_minute) < 60
    return in_range and (second < 60 or leap_second)


def _email(text: str) -> bool:
    local, _, domain = text.rpartition("@")
    if len(local) > 64 or len(domain) > 253 or not _LOCAL_PART.fullmatch(local):
        return False
    if domain.startswith("[IPv6:") and domain.endswith("]"):
        return _ip_version(domain[6:-1]) == 6
    if domain.startswith("[") and domain.endswith("]"):
        return _ip_version(domain[1:-1]) == 4
    return all(_LABEL.fullmatch(label) for label in domain.split("."))


def _uri(text: str) -> bool:
    parts = _URI.fullmatch(text)
    return parts is not None and (parts["ip"] is None or _ip_version(parts["ip"]) == 6)


def _ip_version(text: str) -> int | None:
    try:
        # Python also takes a zone, as in `::1%eth0`, which neither format has.
        return None if "%" in text else ipaddress.ip_address(text).version
    except ValueError:
        return None


_FORMATS: dict[str, Callable[[str], object]] = {
    "date": _date,
    "date-time": _date_time,
    "decimal": _DECIMAL.fullmatch,
    "email": _email,
    "uri": _uri,
    "uuid": _UUID.fullmatch,
}
