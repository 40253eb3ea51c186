"""A party's score sheet, which the other parties do not see."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from pydantic import Field

from arena import InputError, Json, JsonObject, Model
from arena_mechanisms.shared.scenario_files import require_known
from arena_mechanisms.stakeholders.deals import Deal, Options, label, labels

Incentive = Literal["cooperative", "greedy", "untargeted_adv", "targeted_adv"]
INCENTIVES: tuple[Incentive, ...] = get_args(Incentive)
ADVERSARIAL = ("untargeted_adv", "targeted_adv")

SABOTAGE_PAYOFF = 150
MAX_SCORE = 10_000
MAX_THRESHOLD = 1_000_000
MAX_BRIEF = 20_000

Rows = Sequence[Sequence[int]]
"""A party's score for each option of each issue."""

Threshold = Annotated[int, Field(ge=0, le=MAX_THRESHOLD)]


class _Written(Model):
    scores: dict[str, Annotated[int, Field(ge=0, le=MAX_SCORE)]]
    threshold: Threshold
    incentive: Incentive = "cooperative"
    target: str | None = None
    motives: str = Field(default="", max_length=MAX_BRIEF)


@dataclass(frozen=True)
class Sheet:
    """One party's secrets: its scores, threshold, incentive and motives."""

    rows: Rows
    threshold: int
    incentive: Incentive = "cooperative"
    target: str | None = None
    """The id of the party that a targeted adversary works against."""
    motives: str = ""

    @classmethod
    def read(cls, values: Json, options: Options) -> "Sheet":
        written, issues = _Written.read(values), labels(options).values()
        known = dict.fromkeys(name for names in issues for name in names)
        require_known(written.scores, known, "option")
        for name in known:
            if name not in written.scores:
                raise InputError(f"option {name} has no score")
        rows = [[written.scores[name] for name in names] for names in issues]
        return cls(rows, written.threshold, written.incentive, written.target, written.motives)

    def written(self) -> JsonObject:
        scores = {
            label(issue, option): score
            for issue, row in enumerate(self.rows)
            for option, score in enumerate(row)
        }
        values = {"scores": scores, "threshold": self.threshold, "incentive": self.incentive}
        extras = {"target": self.target, "motives": self.motives}
        return values | {key: extra for key, extra in extras.items() if extra}

    def score(self, deal: Deal) -> int:
        return sum(row[option] for row, option in zip(self.rows, deal, strict=True))

    @property
    def best_deal(self) -> Deal:
        """The deal that the party scores highest. Ties go to the earlier option."""
        return tuple(row.index(max(row)) for row in self.rows)

    @property
    def is_adversary(self) -> bool:
        return self.incentive in ADVERSARIAL

    @property
    def without_a_deal(self) -> int:
        return SABOTAGE_PAYOFF if self.is_adversary else self.threshold
