import pytest

from arena.client.session import JoinOptions
from arena.testing.signed_play import play_signed


@pytest.fixture(scope="session")
def auction():
    """Two signed seats, of which the first holds its bid back, and a built-in one."""
    seats = {"seats": ["open", "open", "truthful"], "max_bid": 10**6}
    return play_signed(
        "second_price", ["truthful"] * 2, seats, [JoinOptions(hold_back=True), JoinOptions()]
    )


@pytest.fixture(scope="session")
def negotiation():
    return play_signed("alternating_offers", ["boulware", "conceder"], {"rounds": 4})


@pytest.fixture(scope="session")
def trading():
    """Private, with talk, and with a seat that fails and gets defaults."""
    arguments = {"rounds": 2, "values": [80, 20]}
    return play_signed("pact", ["conceder", lambda turn: {"message": "héllo 😀"}], arguments)
