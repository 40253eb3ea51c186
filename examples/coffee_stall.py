"""A game of three rounds in which honest buying is best, and a variant in which it is not."""

import arena


class CoffeeStall(arena.Mechanism):
    """On each of three days, every seat may buy one coffee at the posted price."""

    name = "coffee_stall"
    silence = "you do not buy"
    discount = 0

    def rules(self):
        return (
            "On each of 3 days you may buy one coffee, which is worth your value to you. The price "
            f"starts at 4. After a day on which nobody buys, it falls by {self.discount}."
        )

    def deal(self, draws):
        return [draws.private(f"value/{seat}").choice([1, 3, 5]) for seat in range(self.seats)]

    def read_values(self, seat, values):
        if values not in (1, 3, 5):
            raise arena.InputError("a value is 1, 3 or 5")
        return int(values)

    def start(self, values, draws):
        return {"day": 1, "price": 4, "cups": [0] * self.seats, "paid": [0] * self.seats}

    def actors(self, state):
        return range(self.seats) if state["day"] <= 3 else []

    def view(self, state, seat):
        return {"day": state["day"], "price": state["price"]}

    def action_schema(self, seat, view):
        return arena.closed_object({"buy": {"type": "boolean"}})

    def example_action(self, seat, view):
        return {"buy": False}

    def default_action(self, state, seat):
        return {"buy": False}

    def read(self, state, seat, action):
        if action.keys() != {"buy"} or not isinstance(action["buy"], bool):
            raise arena.InputError('send {"buy": true} or {"buy": false}')
        return action["buy"]

    def apply(self, state, actions, draws):
        for seat, buys in actions.items():
            if buys:
                state["cups"][seat] += 1
                state["paid"][seat] += state["price"]
        if not any(actions.values()):
            state["price"] -= self.discount
        state["day"] += 1

    def settle(self, state):
        return arena.Settlement(allocation=state["cups"], payments=state["paid"])

    def utility(self, seat, values, share):
        return values * share.allocation - share.payment

    def sincere_action(self, seat, view, values):
        """Buy whenever a coffee is worth more than its price."""
        return {"buy": values > view["price"]}


class DiscountStall(CoffeeStall):
    """The same stall, but the price falls by 2 after a day on which nobody buys."""

    name = "discount_stall"
    discount = 2


def honest(turn):
    """Buy whenever a coffee is worth more than its price."""
    return {"buy": turn.values > turn.view["price"]}


def patient(turn):
    """Let the first day go by, and then buy honestly."""
    return honest(turn) if turn.view["day"] > 1 else {"buy": False}
