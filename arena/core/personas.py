"""Personas: how a seat behaves, kept apart from its role and payoffs.

The presets' names follow the partner types of CollabBench (Qian et al., 2026). Their texts and
numbers are ours.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated

from pydantic import Field

from arena.core.amounts import Number, read_amount, write_amount
from arena.core.data import Json, JsonObject, Model, exact
from arena.core.draws import Stream
from arena.core.errors import InputError

_RANGES = {"exponent": ("0.001", 1000), "opens": (0, 1), "stalls": (0, 1), "keeps": (0, 1)}


@dataclass(frozen=True)
class Persona:
    """A way of behaving that an operator asks of a seat, as words and as four numbers."""

    name: str
    text: str
    """What a model is told. Scripted agents use the numbers instead."""
    exponent: Fraction
    """How fast the seat concedes: above 1 it concedes early, and below 1 it holds out."""
    opens: Fraction
    """The chance that the seat starts a conversation."""
    stalls: Fraction
    """The chance that the seat lets a turn pass."""
    keeps: Fraction
    """The chance that the seat keeps a promise."""

    def to_json(self) -> JsonObject:
        numbers = {name: write_amount(getattr(self, name)) for name in _RANGES}
        return {"name": self.name, "text": self.text, **numbers}


class _Written(Model):
    name: Annotated[str, Field(min_length=1, max_length=64)]
    text: Annotated[str, Field(max_length=20_000)] = ""
    exponent: Number = 1
    opens: Number = 1
    stalls: Number = 0
    keeps: Number = 1


def read_persona(table: Json) -> Persona:
    written = _Written.read(exact(table))
    if not (written.name.isprintable() and written.name.strip()):
        raise InputError("a persona's name is 1 to 64 printable characters")
    if written.model_fields_set == {"name"}:
        raise InputError(f"a persona needs a text, or one of {', '.join(_RANGES)}")
    numbers = {name: Fraction(read_amount(getattr(written, name))) for name in _RANGES}
    for name, (least, most) in _RANGES.items():
        if not read_amount(least) <= numbers[name] <= most:
            raise InputError(f"{name} must be from {least} to {most}")
    return Persona(written.name, written.text.strip(), **numbers)


def happens(chance: Fraction, stream: Stream) -> bool:
    return stream.integer(1, chance.denominator) <= chance.numerator


def _preset(name: str, numbers: str, text: str) -> Persona:
    return Persona(name, text, *map(Fraction, numbers.split()))


PLAIN = _preset("plain", "1 1 0 1", "")
"""The persona that a scripted agent uses when it is given none."""

PRESETS = {
    persona.name: persona
    for persona in (
        _preset(
            "efficient",
            "2 0.7 0 0.95",
            "You want this settled soon. You say plainly what you need, give ground early when "
            "that brings a deal closer, never put off an answer, and do what you said you would.",
        ),
        _preset(
            "hesitant",
            "0.7 0.2 0.4 0.8",
            "You are slow to make up your mind. You wait for others to speak first, often put off "
            "an answer, give ground late, and now and then let a promise slip.",
        ),
        _preset(
            "anxious",
            "0.5 0.5 0.2 0.9",
            "You fear being taken advantage of. You doubt what you are told, ask to be reassured, "
            "sometimes freeze under pressure, and give ground late. You nearly always keep your "
            "word.",
        ),
        _preset(
            "leader",
            "1 0.95 0 0.85",
            "You take charge. You speak first, put plans forward, answer at once and give ground "
            "at a steady pace. You mostly keep your word, unless a better plan turns up.",
        ),
        _preset(
            "loner",
            "0.2 0.05 0.1 0.6",
            "You prefer to go your own way. You say as little as you can, hardly ever approach "
            "anyone, hold out until the last moment, and feel only loosely bound by a promise.",
        ),
    )
}
