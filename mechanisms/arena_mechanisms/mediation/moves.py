"""What a seat may send in each phase of a mediation."""

from copy import deepcopy
from functools import cache
from math import prod
from typing import Annotated, NamedTuple

from pydantic import Field

from arena import IllegalMove, InputError, Json, JsonObject, Model, closed_object
from arena.core.errors import quoted
from arena.core.schemas import plain_schema
from arena.economics.bargaining.issues import Agenda, Label, OptionIssue
from arena_mechanisms.mediation.comparisons import ANSWERS
from arena_mechanisms.mediation.parties import MAX_NEEDS
from arena_mechanisms.shared.schemas import exactly, one_of, typed_action

MAX_ISSUES, MAX_OPTIONS = 32, 20


class _Issue(Model):
    name: Label
    options: Annotated[list[Label], Field(min_length=1, max_length=MAX_OPTIONS)]


class _Issues(Model):
    issues: Annotated[list[_Issue], Field(min_length=1, max_length=MAX_ISSUES)]


class MediationMove(NamedTuple):
    """A checked action: its type, and the needs, issues or answers that it carries."""

    kind: str
    content: Json = None


def check_agenda(agenda: Agenda) -> Agenda:
    if len(agenda.issues) > MAX_ISSUES:
        raise InputError(f"a mediation has at most {MAX_ISSUES} issues, not {len(agenda.issues)}")
    for issue in agenda.issues:
        if issue.size > MAX_OPTIONS:
            raise InputError(
                f"issue {quoted(issue.name)} has {issue.size:,} options, and each is weighed on "
                f"its own; give at most {MAX_OPTIONS}, or a range a coarser step"
            )
    if prod(issue.size for issue in agenda.issues) < 2:
        raise InputError("there is nothing to compare; give some issue two options")
    return agenda


@cache
def _issues_schema() -> JsonObject:
    return plain_schema(_Issues.model_json_schema())


def forms(view: JsonObject) -> dict[str, JsonObject]:
    """Each type of action that is open, with the schemas of its other members."""
    match view["phase"]:
        case "needs":
            return {"state": {"needs": {"type": "string", "maxLength": MAX_NEEDS}}}
        case "issues":
            return {"draw_up": deepcopy(_issues_schema()["properties"]), "pass": {}}
        case "compare":
            count, answer = len(view["questions"]), one_of(ANSWERS)
            prefer = {"type": "array", "items": answer, "minItems": count, "maxItems": count}
            return {"compare": {"prefer": prefer}, "pass": {}}
    if view["standing_offer"]:
        return {"accept": {"offer": exactly(view["standing_offer"]["offer"])}, "reject": {}}
    deal = closed_object({name: exactly(option) for name, option in view["draft"].items()})
    return {"offer": {"deal": deal}, "reject": {}}


def move_schema(view: JsonObject) -> JsonObject:
    schemas = [typed_action(kind, rest) for kind, rest in forms(view).items()]
    return schemas[0] if len(schemas) == 1 else {"type": "object", "anyOf": schemas}


def example_move(view: JsonObject) -> JsonObject:
    match view["phase"]:
        case "needs":
            return {"type": "state", "needs": "What matters to me, and why."}
        case "issues":
            return {"type": "draw_up", "issues": [{"name": "Issue", "options": ["one", "other"]}]}
        case "compare":
            return {"type": "compare", "prefer": ["same"] * len(view["questions"])}
    return silent_move(view)


def silent_move(view: JsonObject) -> JsonObject:
    if view["phase"] == "needs":
        return {"type": "state", "needs": ""}
    return {"type": "reject" if view["phase"] == "sign" else "pass"}


def _read_answers(answers: Json, count: int) -> list[str]:
    if type(answers) is not list or not all(answer in ANSWERS for answer in answers):
        raise IllegalMove('"prefer" is a list of "a", "b" and "same"')
    if len(answers) != count:
        raise IllegalMove(f"give {count} answers, one for each question, not {len(answers)}")
    return answers


def read_move(view: JsonObject, agenda: Agenda | None, action: JsonObject) -> MediationMove:
    kind, allowed = action.get("type"), forms(view)
    if type(kind) is not str or kind not in allowed:
        raise IllegalMove(f'"type" must now be {" or ".join(allowed)}, not {quoted(kind)}')
    if action.keys() != {"type", *allowed[kind]}:
        raise IllegalMove(f"{kind} takes exactly these keys: {', '.join(['type', *allowed[kind]])}")
    match kind:
        case "state":
            if type(action["needs"]) is not str or len(action["needs"]) > MAX_NEEDS:
                raise IllegalMove(f"needs are text of at most {MAX_NEEDS:,} characters")
            return MediationMove(kind, action["needs"])
        case "draw_up":
            drawn_up = _Issues.read({"issues": action["issues"]}).issues
            issues = [OptionIssue(issue.name, issue.options) for issue in drawn_up]
            return MediationMove(kind, check_agenda(Agenda(issues)))
        case "compare":
            return MediationMove(kind, _read_answers(action["prefer"], len(view["questions"])))
        case "offer":
            assert agenda is not None
            if agenda.choices(action["deal"]) != agenda.choices(view["draft"]):
                raise IllegalMove("only the draft can be offered, exactly as it stands")
        case "accept":
            standing = view["standing_offer"]["offer"]
            if type(action["offer"]) is not int or action["offer"] != standing:
                raise IllegalMove(f"only offer {standing} stands and can be accepted")
    return MediationMove(kind)
