"""Reads a list of witnesses and how many must cosign, in the syntax of C2SP `tlog-policy`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from arena.core.errors import InputError, naming, quoted
from arena.ledger.checkpoint import LOG_KEY
from arena.ledger.cosignatures import WITNESS_KEY, VerifierKey

MAX_WITNESSES = 32

_ONE_GROUP = "only one group is supported, and it must list every witness once"


class Witness(NamedTuple):
    """A witness's key, and its address if the policy gives one."""

    key: VerifierKey
    url: str | None = None


@dataclass(frozen=True)
class WitnessPolicy:
    """The witnesses that a user knows, and how many of them must have cosigned a log."""

    witnesses: Sequence[Witness]
    quorum: int
    origins: Sequence[str] = ()
    """The names of the logs that are accepted. If there are none, any log is."""

    def __post_init__(self) -> None:
        if not 1 <= self.quorum <= len(self.witnesses):
            raise InputError(
                f"the quorum must be from 1 to the number of witnesses, {len(self.witnesses)}"
            )

    @property
    def keys(self) -> list[VerifierKey]:
        return [witness.key for witness in self.witnesses]

    def liars_needed(self, cosigners: int) -> int:
        """How many of a log's cosigners must also sign another history for it to get a quorum."""
        return max(cosigners + self.quorum - len(self.witnesses), 0)


@dataclass
class _PolicyReader:
    witnesses: dict[str, Witness] = field(default_factory=dict)
    origins: list[str] = field(default_factory=list)
    group: tuple[str, int] | None = None
    quorum: int | None = None

    def add(self, words: list[str]) -> None:
        match words:
            case ["witness", label, key, *url] if len(url) <= 1:
                self._add_witness(label, Witness(VerifierKey.read(key, WITNESS_KEY), *url))
            case ["log", key, *url] if len(url) <= 1:
                self.origins.append(VerifierKey.read(key, LOG_KEY).name)
            case ["group", label, threshold, *members]:
                self._add_group(label, threshold, members)
            case ["quorum", label]:
                self._set_quorum(label)
            case _:
                raise InputError(
                    "it must be `witness NAME KEY [URL]`, `group NAME K WITNESS...`, "
                    "`quorum NAME` or `log KEY`"
                )

    def _add_witness(self, label: str, witness: Witness) -> None:
        if self.group or self.quorum:
            raise InputError("every witness must come before the group and the quorum")
        # A cosignature does not cover its signer's name, so one key could be counted twice.
        if any(each.key.key.raw == witness.key.key.raw for each in self.witnesses.values()):
            raise InputError("another witness has the same key")
        if label in self.witnesses:
            raise InputError(f"another witness is named {quoted(label)}")
        if len(self.witnesses) == MAX_WITNESSES:
            raise InputError(f"there may be at most {MAX_WITNESSES} witnesses")
        self.witnesses[label] = witness

    def _add_group(self, label: str, threshold: str, members: list[str]) -> None:
        if self.group or label in self.witnesses or sorted(members) != sorted(self.witnesses):
            raise InputError(_ONE_GROUP)
        counts = {str(k): k for k in range(1, len(members) + 1)} | {"any": 1, "all": len(members)}
        if threshold not in counts:
            raise InputError(f"a group needs `any`, `all` or a number from 1 to {len(members)}")
        self.group = label, counts[threshold]

    def _set_quorum(self, label: str) -> None:
        if self.quorum:
            raise InputError("there may be only one quorum")
        if self.group and label == self.group[0]:
            self.quorum = self.group[1]
        elif [label] == list(self.witnesses):
            self.quorum = 1
        else:
            raise InputError("the quorum must name a group of all the witnesses")


def parse_policy(text: str) -> WitnessPolicy:
    """Read a policy. Without a `quorum` line, more than half of its witnesses must cosign."""
    reader = _PolicyReader()
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if (words := line.split()) and not words[0].startswith("#"):
            with naming(f"line {number}"):
                reader.add(words)
    if not reader.witnesses:
        raise InputError("it names no witness")
    if reader.group and not reader.quorum:
        raise InputError(f"it has a group but no quorum; add `quorum {reader.group[0]}`")
    witnesses = list(reader.witnesses.values())
    return WitnessPolicy(witnesses, reader.quorum or len(witnesses) // 2 + 1, reader.origins)
