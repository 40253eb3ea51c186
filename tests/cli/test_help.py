"""What `--help` tells a newcomer."""

import re

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from arena.cli.main import app


def every_command(words, command):
    yield pytest.param(words, command, id=" ".join(["arena", *words]))
    for name, inner in getattr(command, "commands", {}).items():
        yield from every_command([*words, name], inner)


@pytest.mark.parametrize(("words", "command"), list(every_command([], get_command(app))))
def test_every_option_is_explained_without_python_types(words, command):
    assert command.help
    assert [each.name for each in command.params if not each.help] == []
    shown = CliRunner().invoke(app, [*words, "--help"], env={"COLUMNS": "200"})
    assert shown.exit_code == 0
    assert re.findall(r"<(?:bool|str|int|float|path|list)\b.*?>", shown.output) == []


def test_every_command_is_in_a_group():
    commands = get_command(app).commands.values()
    assert [each.name for each in commands if not isinstance(each.rich_help_panel, str)] == []
