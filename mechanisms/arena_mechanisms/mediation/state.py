"""The state of `mediation`."""

from dataclasses import dataclass, field

from arena import JsonObject
from arena.economics.bargaining.issues import Agenda
from arena_mechanisms.mediation.comparisons import Draft, Interview


@dataclass
class MediationState:
    """A mediation in progress: its phase, the parties' answers and the draft."""

    phase: str = "needs"
    turns: int = 0
    needs: list[str] = field(default_factory=list)
    agenda: Agenda | None = None
    interviews: list[Interview] = field(default_factory=list)
    page: int = 0
    draft: Draft | None = None
    standing: JsonObject | None = None
    signed: int = 0
    ended: str | None = None

    def written(self, draft: Draft | None) -> JsonObject | None:
        return None if draft is None or self.agenda is None else self.agenda.deal(draft)
