"""The JavaScript verifier agrees with the Python one on tenders and their awards."""

import pytest

from tests.server.test_tender import forged_awards, forged_tenders
from tests.support.tenders import ARENA, AWAY, SILENT, Tendered
from tests.support.two_verifiers import agreed, gist, in_javascript, verifier_tab


@pytest.fixture(scope="module")
def tab(browser):
    with verifier_tab(browser) as page:
        yield page


def as_bytes(texts):
    return [text.encode() if isinstance(text, str) else text for text in texts]


def test_tenders_that_closed_with_whoever_came(tab):
    bids = [AWAY, 10, SILENT, 40, 60]
    private, public = (Tendered(bids, [1], disclosure=each) for each in ("private", "public"))
    files = as_bytes([private.whole, public.whole, *map(private.copy, range(5))])
    assert agreed(tab, files, ARENA.public) == ["sound"] * 2 + ["sound commitments"] * 5


def test_tenders_out_of_order(tab):
    files = as_bytes(forged_tenders().values())
    assert agreed(tab, files, ARENA.public) == ["invalid chain"] * len(files)


def test_awards(tab):
    tender = Tendered([20, 30])
    *forged, on_other_terms = forged_awards(tender)
    files = as_bytes([tender.award(0), on_other_terms, *forged])
    reports = in_javascript(tab, files, ARENA.public)
    assert [gist(each) for each in reports] == [("sound",)] * 2 + [("invalid", "agreement")] * 4
    # It takes the rules to tell the first two apart, so the page presents no terms as agreed.
    assert [each["terms"] for each in reports[:2]] == [None, None]
