"""Amounts as spreadsheets write them: 1,234.50 or 1.234,50, perhaps with a currency."""

import re
import unicodedata
from typing import Literal, NamedTuple

from arena.core.errors import InputError, quoted

Mark = Literal[".", ","]

_AROUND = re.compile(r"(?P<before>[^0-9.,]*)(?P<digits>[0-9.,].*?)(?P<after>[^0-9.,]*)", re.DOTALL)
# Other capitals, such as MIO, may be a multiplier.
_CURRENCY_CODES = {
    *("AUD", "BRL", "CAD", "CHF", "CNY", "CZK", "DKK", "EUR", "GBP", "HKD", "INR", "JPY"),
    *("KRW", "MXN", "NOK", "NZD", "PLN", "SEK", "SGD", "TRY", "USD", "ZAR"),
}
_SPACERS = " '\u2019\u00a0\u202f"


def _form(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}([{other}{_SPACERS}][0-9]{{3}}){{1,5}}"
    return re.compile(rf"(?P<whole>[0-9]{{0,18}}|{grouped})(?:[{mark}](?P<part>[0-9]{{1,18}}))?")


_FORMS: dict[Mark, re.Pattern[str]] = {".": _form(".", ","), ",": _form(",", ".")}


class Numeral(NamedTuple):
    readings: dict[Mark, str]
    """The plain decimal that it stands for, under each decimal mark that makes sense of it."""
    currency: str


def _is_currency(text: str) -> bool:
    return text in _CURRENCY_CODES or (len(text) == 1 and unicodedata.category(text) == "Sc")


def read_numeral(text: str) -> Numeral:
    parts = _AROUND.fullmatch(text)
    readings: dict[Mark, str] = {}
    currency = ""
    if parts:
        before = parts["before"].replace("\u2212", "-")
        sign = "-" if "-" in before else ""
        currency = (before.replace(sign or "+", "", 1) + parts["after"]).strip()
        for mark, form in _FORMS.items():
            if found := form.fullmatch(parts["digits"]):
                whole = re.sub("[^0-9]", "", found["whole"]) or "0"
                readings[mark] = sign + whole + (f".{found['part']}" if found["part"] else "")
    if not readings or (currency and not _is_currency(currency)):
        raise InputError(f"{quoted(text)} is not an amount such as 12 or 12.50")
    return Numeral(readings, currency)
