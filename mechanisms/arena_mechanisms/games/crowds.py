"""The parameters that the games for many seats share."""

from pydantic import Field

from arena import InputError, Params


class CrowdParams(Params):
    """Parameters of which several can fix the number of seats."""

    players: int | None = Field(default=None, description="The number of seats.")

    def head_counts(self) -> dict[str, int | None]:
        """The number of seats, by each parameter that can fix it."""
        by_values = None if self.values is None else len(self.values)
        return {"players": self.players, "values": by_values}

    def head_count(self) -> int | None:
        given = {name: count for name, count in self.head_counts().items() if count is not None}
        if len(set(given.values())) > 1:
            counts = ", ".join(f"{count} by {name}" for name, count in given.items())
            raise InputError(f"the parameters disagree on the number of seats: {counts}")
        return next(iter(given.values()), None)
