"""Recognises the signs and codes of currencies, so that two currencies are never mixed."""

import re
import unicodedata

# A list, because other capitals, such as MIO, may be a multiplier.
_SIGNS = {
    "$": "USD CAD AUD NZD HKD SGD MXN ARS CLP COP TWD",
    "€": "EUR", "£": "GBP", "¥": "JPY CNY", "₹": "INR", "₩": "KRW", "₺": "TRY", "₽": "RUB",
    "₴": "UAH", "₪": "ILS", "₦": "NGN", "₱": "PHP", "₫": "VND", "฿": "THB",
    "US$": "USD", "C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD",
    "HK$": "HKD", "S$": "SGD", "MX$": "MXN", "NT$": "TWD", "R$": "BRL", "CN¥": "CNY",
    "kr": "SEK NOK DKK ISK", "zł": "PLN", "Kč": "CZK", "Ft": "HUF", "lei": "RON", "Fr": "CHF",
    "TL": "TRY", "Rs": "INR PKR LKR", "Rp": "IDR", "RM": "MYR", "R": "ZAR", "KSh": "KES",
    "S/": "PEN", "円": "JPY", "元": "CNY TWD", "원": "KRW", "грн": "UAH", "руб": "RUB",  # noqa: RUF001
    "euro": "EUR", "euros": "EUR", "pounds": "GBP", "dollars": "USD CAD AUD NZD HKD SGD",
}  # fmt: skip
_CODES = {sign.casefold(): frozenset(codes.split()) for sign, codes in _SIGNS.items()}
_CODES |= {
    code.casefold(): frozenset([code])
    for code in " ".join([*_SIGNS.values(), "AED SAR EGP BDT BGN RSD BTC ETH"]).split()
}
_WORD = re.compile(r"[^\W\d_]*[$¥]|[^\W\d_]+|[^\w\s]")


def codes_of(sign: str) -> frozenset[str]:
    """The currencies that a sign or code may stand for. There are none if it is neither."""
    sign = unicodedata.normalize("NFKC", sign).removesuffix(".")
    is_a_symbol = len(sign) == 1 and unicodedata.category(sign) == "Sc"
    return _CODES.get(sign.casefold(), frozenset([sign] if is_a_symbol else []))


def signs_in(heading: str) -> list[str]:
    """The currencies that a heading such as "bid (USD)" or "price in €" names."""
    words = _WORD.findall(heading)
    return [word for word in words if codes_of(word) and word not in ("R", "r", "try", "Try")]


def groups_with_commas(sign: str) -> bool:
    """Whether a comma before three digits groups thousands after this sign, as in $1,200."""
    return sign in ("$", "£", "US$")


def without_currency(text: str) -> str:
    """A heading or a name without the currency that ends it, as in "Total EUR" or "bid in €"."""
    before, _, last = text.strip().rpartition(" ")
    return before.removesuffix(" in") if before and signs_in(last) == [last] else text
