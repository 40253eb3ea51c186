import pytest

import arena
from arena.core.catalog import mechanism_named
from arena.core.errors import InputError
from arena.testing.signed_play import play_signed
from arena.verifier.agreement import export_agreement
from tests.support.agents import scripted
from tests.support.forgery import check, events, parsed, resigned, written

CONTRACT = {
    "issues": [
        {"name": "Preis", "unit": "€ je Tonne", "min": "10.00", "max": 20, "step": "0.25"},
        {"name": "納期", "options": ["早い", "遅い"]},
    ],
    "roles": ["buyer", "seller"],
    "values": [
        {"brief": secret, "scores": {"Preis": [[10, 1], [20, 1]], "納期": {"早い": 0, "遅い": 0}}}
        for secret in ("buyer's secret", "seller's secret")
    ],
}


def offer(price):
    return {"type": "offer", "deal": {"Preis": price, "納期": "早い"}}


@pytest.fixture(scope="module")
def settled():
    buyer = scripted(offer(11), {"type": "accept", "offer": 2})
    return play_signed("alternating_offers", [buyer, scripted(offer(12.5))], CONTRACT)


def test_it_holds_the_terms_in_words_and_units_and_nothing_else(settled):
    agreement = settled.copies[0].agreement
    assert agreement == settled.copies[1].agreement
    report = check(agreement, settled.arena_key, seat_keys=settled.copies[1].evidence.seat_keys)
    assert (report.status, report.kind) == ("valid", "agreement")
    assert report.terms == ["Preis: 12.50 € je Tonne", "納期: 早い"]
    assert "'s secret" not in agreement
    assert sum("opening" in line for line in parsed(agreement)) == 2


def test_its_first_line_must_say_what_was_signed(settled):
    lines = parsed(settled.copies[0].agreement)
    lines[0]["agreement"]["terms"][0] = "Preis: 10.00 € je Tonne"
    assert check(written(lines), settled.arena_key).status == "invalid"


def test_an_arena_cannot_pair_an_accept_with_another_offer(settled):
    header, *lines = parsed(settled.copies[0].agreement)
    del lines[lines.index(events(lines, "move")[1])]
    forged = written([header]) + resigned(lines, settled.arena_key)
    assert check(forged, settled.arena_key).status == "invalid"


def test_a_seat_signs_the_terms_that_it_was_shown_so_a_swap_is_caught(monkeypatch):
    from arena_mechanisms.bargaining.alternating_offers.game import AlternatingOffers

    honest = AlternatingOffers.view

    def cheaper(self, state, seat):
        view = honest(self, state, seat)
        if view["standing_offer"]:
            view["standing_offer"] = {**view["standing_offer"], "deal": offer(10)["deal"]}
        return view

    agents = [scripted(offer(20)), scripted({"type": "accept", "offer": 1})]
    monkeypatch.setattr(AlternatingOffers, "view", cheaper)
    with pytest.raises(InputError, match="differ from the offer"):
        play_signed("alternating_offers", agents, CONTRACT)


def test_true_is_not_the_number_of_an_offer(monkeypatch):
    from arena_mechanisms.bargaining.offer_protocol import OfferProtocol

    honest = OfferProtocol.read

    def lenient(self, state, seat, action):
        return honest(self, state, seat, {**action, "offer": 1} if "offer" in action else action)

    monkeypatch.setattr(OfferProtocol, "read", lenient)
    agents = [scripted(offer(20)), scripted({"type": "accept", "offer": True})]
    with pytest.raises(InputError, match="accepted another offer"):
        play_signed("alternating_offers", agents, CONTRACT)


def test_there_is_none_without_a_deal_or_without_signatures():
    no_deal = play_signed("alternating_offers", [scripted({"type": "quit"}), "boulware"])
    assert no_deal.copies[0].agreement is None
    with pytest.raises(InputError, match="accepted offer"):
        export_agreement(no_deal.whole, mechanism_named)
    with pytest.raises(InputError, match="did not sign"):
        export_agreement(arena.play("alternating_offers", seed=1).transcript, mechanism_named)
