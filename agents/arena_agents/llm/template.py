"""The user's own prompt. It is filled in one pass, so nothing that a seat says is expanded."""

from pathlib import Path
from string import Template

from arena import InputError, JsonObject, Turn
from arena.core.calls.prompt import fenced, how_to_answer
from arena.core.errors import naming, unknown
from arena.inputs.files import read_text_file

_MAX_BYTES = 2**20
_FIELDS = ("rules", "how_to_answer", "turn", "seat", "mechanism")


def read_template(path: str) -> Template:
    with naming(path):
        template = Template(read_text_file(Path(path).expanduser(), _MAX_BYTES))
        if not template.is_valid():
            raise InputError("a $ must begin a field such as $turn; write a dollar sign as $$")
        for field in template.get_identifiers():
            if field not in _FIELDS:
                raise InputError(unknown("field", field, _FIELDS))
        if "turn" not in template.get_identifiers():
            raise InputError("a template needs $turn, or the model sees nothing of the match")
    return template


def fill(template: Template, turn: Turn, data: JsonObject) -> str:
    return template.substitute(
        rules=turn.rules.replace("```", "'''"),
        how_to_answer=how_to_answer(turn),
        turn=fenced(data),
        seat=turn.seat,
        mechanism=turn.mechanism,
    )
