"""Parses amounts as spreadsheets write them: 1,234.50, 1.234,50 or 1.2E+06, with any currency."""

import re
from decimal import Decimal
from fractions import Fraction
from typing import Literal, NamedTuple

from arena.core.amounts import write_decimal
from arena.core.errors import InputError, quoted
from arena.core.formats.currencies import codes_of, groups_with_commas

Mark = Literal[".", ","]

_AROUND = re.compile(
    r"(?P<before>(?:[^0-9.,]|(?<=[^\W\d])\.)*+)(?P<digits>[0-9.,](?:.*[0-9])?)(?P<after>[^0-9]*)",
    re.DOTALL,
)
_PLAIN = re.compile(r"[0-9]{1,18}(\.[0-9]{1,2})?")
_SCIENTIFIC = re.compile(r"([0-9](?:([.,])[0-9]{1,18})?)[eE]([-+]?[0-9]{1,2})")
_SHORTENED_BY_EXCEL = re.compile(r"[0-9][.,][0-9]{4,5}E\+(1[1-9]|[2-9][0-9])")
_NO_CENTS = re.compile(r"^[.,:][-\u2013]{1,2}")
_SPACERS = " '\u2019\u00a0\u202f"
_FULL_WIDTH = {0xFEE0 + ord(each): each for each in "0123456789.,"}
_LONGEST = 80
_PLACES = 6
_NOISE = Fraction(1, 10**14)


def _form(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}([{other}{_SPACERS}][0-9]{{3}}){{1,5}}"
    in_lakhs = rf"[1-9][0-9]?([{other}][0-9]{{2}}){{1,6}}[{other}][0-9]{{3}}"
    whole = "|".join(["[0-9]{0,18}", grouped, *[in_lakhs] * (other == ",")])
    return re.compile(rf"(?P<whole>{whole})(?:[{mark}](?P<part>[0-9]{{1,24}}))?")


_FORMS: dict[Mark, re.Pattern[str]] = {".": _form(".", ","), ",": _form(",", ".")}


class NumberCell(str):
    """A cell that a workbook holds as a number, so that its decimal point is in no doubt."""


class Numeral(NamedTuple):
    """The possible readings of a cell that holds an amount, and its currency."""

    readings: dict[Mark, str]
    """The plain decimal that it stands for, under each decimal mark that makes sense of it."""
    currency: str


def _readings(digits: str) -> dict[Mark, str]:
    if found := _SCIENTIFIC.fullmatch(digits):
        plain = format(Decimal(f"{found[1].replace(',', '.')}e{found[3]}"), "f")
        return {mark: plain for mark in _FORMS if found[2] in (mark, None)}
    readings: dict[Mark, str] = {}
    for mark, form in _FORMS.items():
        if found := form.fullmatch(digits):
            whole = re.sub("[^0-9]", "", found["whole"]) or "0"
            readings[mark] = whole + (f".{found['part']}" if found["part"] else "")
    return readings


def read_numeral(text: str) -> Numeral:
    """The readings of a cell, or an InputError if it is no amount."""
    if _PLAIN.fullmatch(text) and not isinstance(text, NumberCell):  # the quick way
        return Numeral({".": text} if "." in text else {".": text, ",": text}, "")
    parts = _AROUND.fullmatch(text.translate(_FULL_WIDTH)) if len(text) <= _LONGEST else None
    readings: dict[Mark, str] = {}
    currency = ""
    if parts:
        before = parts["before"].replace("\u2212", "-")
        sign = "-" if "-" in before else ""
        before = before.replace(sign or "+", "", 1).strip()
        currency = before + _NO_CENTS.sub("", parts["after"]).strip()
        readings = {mark: sign + each for mark, each in _readings(parts["digits"]).items()}
        if _SHORTENED_BY_EXCEL.fullmatch(parts["digits"]):
            raise InputError(f"{quoted(text)} has lost digits; format the column as a number")
        if isinstance(text, NumberCell) and "." in readings:
            readings = dict.fromkeys(_FORMS, readings["."])
        elif groups_with_commas(before) and "," in text and "." in readings:
            readings = {".": readings["."]}
    if not readings or (currency and not codes_of(currency)):
        raise InputError(f"{quoted(text)} is not an amount such as 12 or 12.50")
    return Numeral(readings, currency)


def is_an_amount(text: str) -> bool:
    try:
        read_numeral(text)
    except InputError:
        return False
    return True


def without_noise(plain: str) -> str:
    """Remove floating-point noise, so that 12.299999999999999 becomes 12.3.

    Only a run of at least six 0s or 9s goes, and only if that moves the amount by less than one
    part in 10**14. Any other amount is given back as it is.
    """
    if (places := len(plain.partition(".")[2].rstrip("0"))) <= _PLACES:
        return plain
    amount = Fraction(plain)
    short = write_decimal(amount, _PLACES).rstrip("0").rstrip(".")
    is_close = abs(Fraction(short) - amount) <= _NOISE * max(Fraction(1), abs(amount))
    return short if is_close and places - len(short.partition(".")[2]) > _PLACES else plain
