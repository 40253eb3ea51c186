"""Keeps two versions of an agent from playing under one name in a folder."""

from arena.core.data import Model
from arena.core.errors import InputError, quoted


class AgentVersion(Model):
    """The hashes by which a folder recognises an agent from a file, a plugin or Python."""

    name: str
    files: str
    """A hash of its file and of the local modules that the file imports."""
    values: list[str]
    """Hashes of the agent's data when a run began or ended. Empty if it could not be read."""
    named: str | None = None
    """The plan's `version` for it."""
    is_self_contained: bool = False
    """Whether a folder of format 1, which kept only a hash of its own source, describes it."""

    def continuing(self, earlier: "AgentVersion | None") -> "AgentVersion":
        """Return the record to store. Raise InputError unless this agent is the earlier one."""
        if earlier and earlier.files != self.files:
            raise InputError(
                f"the source of {self.name}, or of a local module that it imports, has changed. "
                "Choose another folder"
            )
        if earlier and earlier.named is not None and earlier.named != self.named:
            now = "none" if self.named is None else quoted(self.named)
            raise InputError(
                f"the version of {self.name} was {quoted(earlier.named)}, and is now {now}. "
                "Choose another folder"
            )
        if self.named is not None or (earlier is None and self.is_self_contained):
            return self
        if earlier and set(self.values) & set(earlier.values):
            return earlier
        doubt = (
            f"{self.name} holds other values or code than it did"
            if earlier and earlier.values and self.values
            else f"the arena cannot tell whether {self.name} is the same agent as before"
        )
        raise InputError(
            f"{doubt}. If it plays as it did, say so by giving it a version, as in "
            f'{{name = "{self.name}", spec = ..., version = "1"}}. If not, choose another folder'
        )

    def also_holding(self, values: str | None) -> "AgentVersion":
        """Also accept the agent's present data, which its own calls may have changed."""
        if values is None or values in self.values or not self.values:
            return self
        return self.model_copy(update={"values": [self.values[0], values]})
