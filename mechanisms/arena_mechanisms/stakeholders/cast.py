"""From parameters to the parties who sit down, and the sheet that each is handed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import prod

from arena.core.data import Json
from arena.core.draws import Draws
from arena.core.errors import InputError, naming, unknown
from arena_mechanisms.stakeholders.deals import LETTERS, read_deal
from arena_mechanisms.stakeholders.params import Briefs, StakeholderParams
from arena_mechanisms.stakeholders.setting import Setting, plain_setting
from arena_mechanisms.stakeholders.sheets import ADVERSARIAL, INCENTIVES, Sheet
from arena_mechanisms.stakeholders.stories import STORIES, Story
from arena_mechanisms.stakeholders.voting import Voting

USUAL_OPTIONS = (3, 3, 4, 4, 5)
PLACEHOLDER = re.compile(r"#([A-Z][0-9]+|[A-Z]_MAX)_NUM")


def _story(params: StakeholderParams) -> Story | None:
    return None if params.setting else STORIES.get(params.game or "tramway")


def named_setting(params: StakeholderParams) -> Setting | None:
    """None for a generated game, which fits any number of seats."""
    story = _story(params)
    return story.setting() if story else params.setting


def _refuse_clashes(params: StakeholderParams) -> None:
    is_generated = params.game == "generated"
    clashes = {
        "give `game`, or else a scenario or `setting`, but not both": params.game
        and params.setting,
        "`options` is only for game=generated": params.options and not is_generated,
        "a generated game leaves nobody out; give it fewer seats": params.leave_out
        and is_generated,
        "give `thresholds`, or `feasible` to have them tuned, but not both": (
            params.thresholds and params.feasible is not None
        ),
    }
    for cause, applies in clashes.items():
        if applies:
            raise InputError(cause)


def _filled(brief: str, sheet: Sheet) -> str:
    """A placeholder for an option that the game lacks is left as it is."""
    tops = {f"{LETTERS[issue]}_MAX": max(row) for issue, row in enumerate(sheet.rows)}
    numbers = sheet.written()["scores"] | tops
    return PLACEHOLDER.sub(lambda found: str(numbers.get(found[1], found[0])), brief)


def brief_for(incentive: str, briefs: dict[str, str]) -> str | None:
    """Either adversary's brief serves the other, and the cooperative one serves anybody."""
    serving = (incentive, *(ADVERSARIAL if incentive in ADVERSARIAL else ()), "cooperative")
    return next((briefs[each] for each in serving if each in briefs), None)


class Cast:
    def __init__(self, params: StakeholderParams, seats: int) -> None:
        _refuse_clashes(params)
        self._params = params
        setting = named_setting(params) or plain_setting(seats, params.options or USUAL_OPTIONS)
        self.setting, self.options = setting, setting.options
        self.opening = read_deal(setting.opening, setting.options)
        self.parties = [party for party in setting.parties if party.id not in params.leave_out]
        self.absent = [party for party in setting.parties if party.id in params.leave_out]
        self.ids = [party.id for party in self.parties]
        self._check_names()
        roles = [party.role for party in self.parties]
        self.voting = Voting(params.acceptance, roles.index("p1"), roles.index("p2"))
        if (params.feasible or 0) > prod(self.options):
            raise InputError(f"feasible: the game has only {prod(self.options):,} deals")

    def _check_names(self) -> None:
        params, everyone = self._params, [party.id for party in self.setting.parties]
        by_party = params.incentives if isinstance(params.incentives, dict) else {}
        _require_among(everyone, [*params.leave_out, *(params.briefs or ())], "party")
        _require_among(self.ids, [*by_party, *(params.thresholds or ())], "party")
        for briefs in (params.briefs or {}).values():
            _require_among(INCENTIVES, briefs, "incentive")
        for party in self.absent:
            if party.role != "player":
                raise InputError(f"{party.id} holds a veto, so it cannot be left out")

    @property
    def has_shipped_tables(self) -> bool:
        return not self._params.values and _story(self._params) is not None

    @property
    def briefs(self) -> Briefs:
        """A shipped game's motives go only with its own tables."""
        story = _story(self._params) if self.has_shipped_tables else None
        return (story.briefs() if story else {}) | (self._params.briefs or {})

    def given(self, values: Sequence[Json]) -> list[Sheet]:
        """From values for the whole setting, or for the seats alone."""
        everyone = [party.id for party in self.setting.parties]
        if len(values) not in (len(everyone), len(self.ids)):
            raise InputError(f"there are values for {len(values)} of the {len(everyone)} parties")
        sheets = {}
        for party, written in zip(
            everyone if len(values) == len(everyone) else self.ids, values, strict=True
        ):
            with naming(f"the values of {party}"):
                sheets[party] = Sheet.read(written, self.options)
        return self._handed_out(self._tuned([sheets[party] for party in self.ids]))

    def dealt(self, draws: Draws) -> list[Sheet]:
        # Asked for even when nothing is drawn. A copy of a transcript that lacks this seed lacks
        # the secret parameters too, and must not conclude that the sheets were dealt wrongly.
        stream = draws.private("tables")
        if story := _story(self._params):
            sheets = story.sheets()
            return self._handed_out(self._tuned([sheets[party] for party in self.ids]))
        from arena_mechanisms.stakeholders.generation import generate

        shape = len(self.ids), self.options, self.opening
        return self._handed_out(generate(*shape, self.voting, self._params.feasible, stream))

    def _tuned(self, sheets: list[Sheet]) -> list[Sheet]:
        if self._params.feasible is None:
            return sheets
        from arena_mechanisms.stakeholders.tuning import tuned

        return tuned(sheets, self.voting, self._params.feasible)

    def _handed_out(self, sheets: Sequence[Sheet]) -> list[Sheet]:
        """Doing this twice changes nothing, as replay reads back the values that it gave."""
        handed = [self._amended(*pair) for pair in zip(self.ids, sheets, strict=True)]
        adversaries = [self.ids[seat] for seat, sheet in enumerate(handed) if sheet.is_adversary]
        if len(adversaries) > 1:
            raise InputError(f"a game has at most one adversary, not {' and '.join(adversaries)}")
        return handed

    def _amended(self, party: str, sheet: Sheet) -> Sheet:
        incentives = self._params.incentives
        if chosen := incentives.get(party) if isinstance(incentives, dict) else incentives:
            name, _, target = chosen.partition(":")
            _require_among(INCENTIVES, [name], "incentive")
            sheet = replace(
                sheet, incentive=INCENTIVES[INCENTIVES.index(name)], target=target or None
            )
        if (sheet.incentive == "targeted_adv") != (sheet.target is not None):
            raise InputError(
                f"{party}: a targeted adversary, and only that, has a target, as in targeted_adv:ID"
            )
        if sheet.target is not None:
            _require_among([each for each in self.ids if each != party], [sheet.target], "target")
        brief = brief_for(sheet.incentive, self.briefs.get(party, {}))
        return replace(
            sheet,
            threshold=(self._params.thresholds or {}).get(party, sheet.threshold),
            motives=sheet.motives if brief is None else _filled(brief, sheet),
        )


def _require_among(known: Sequence[str], names: Iterable[str], kind: str) -> None:
    for name in names:
        if name not in known:
            raise InputError(unknown(kind, name, known))
