"""The switches that both classic games take, and the words that they put before a seat."""

from typing import Annotated, Literal

from pydantic import Field

from arena.core.amounts import Number
from arena.core.data import Json
from arena.core.mechanism import SECRET, Params

Personality = Literal["compassionate", "friendly", "helpful", "pragmatic", "rational", "witty"]
Reminder = Literal["analyse", "motive", "trust", "can", "should", "must"]

REMINDERS: dict[Reminder, str] = {
    "analyse": "Before you act, analyse the messages with care.",
    "motive": "Before you act, ask yourself why the other player said what it said.",
    "trust": "Before you act, judge whether the other player's messages can be trusted.",
    "can": "You can decide regardless of the messages.",
    "should": "You should decide regardless of the messages.",
    "must": "You must decide regardless of the messages.",
}


class ClassicParams(Params):
    """Whatever would tell a seat the game's name or story is secret."""

    title: Annotated[str | None, SECRET] = Field(
        default=None, max_length=200, description="The name of your own game."
    )
    labels: Literal["neutral", "named"] = Field(
        default="neutral", description="Whether seats see choice_1, or the title and real names."
    )
    rounds: int = Field(default=1, ge=1, le=10_000, description="How often the game is played.")
    talk_rounds: int = Field(
        default=0, ge=0, le=20, description="Exchanges of messages before each move."
    )
    opener: Literal["alice", "bob"] = Field(default="alice", description="Who speaks first.")
    noise: Number = Field(
        default=0, description="The most that a payoff is jittered. Pure equilibria stay put."
    )
    alice_personality: Annotated[Personality | None, SECRET] = Field(
        default=None, description="What Alice alone is told that she is."
    )
    bob_personality: Annotated[Personality | None, SECRET] = Field(
        default=None, description="What Bob alone is told that he is."
    )
    reminder: Reminder | None = Field(
        default=None, description="An instruction about the messages, shown with each move."
    )
    history: int = Field(default=20, ge=1, le=200, description="How many past rounds a view holds.")
    values: Annotated[list[Json] | None, SECRET] = Field(
        default=None, description="Not used: no payoff is private."
    )
