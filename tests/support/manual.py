"""The manual's pages, and the examples in them."""

import re
import shlex
from typing import NamedTuple

from tests.support.reference import ROOT

PAGES = [
    *ROOT.glob("*.md"),
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("protocol_specs/*.md")),
    *sorted(ROOT.glob("examples/*/README.md")),
]


class Block(NamedTuple):
    """A fenced example. docs/contributing.md explains the comments that mark one."""

    language: str
    text: str

    @property
    def is_run(self):
        return not self.text.startswith("# Needs ")

    @property
    def file_name(self):
        named = re.match(r"# (\w+\.\w+)\n", self.text)
        return named and named[1]

    def commands(self):
        """The words of each shell command, with the exit code that its comment promises."""
        for line in self.text.replace("\\\n", " ").splitlines():
            if words := shlex.split(re.sub(r"(^|\s)# .*", "", line)):
                promised = re.search(r"# .*\bexits (\d+)", line)
                yield words, int(promised[1]) if promised else 0


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, *languages):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    return [Block(*each) for each in fenced if not languages or each[0] in languages]
