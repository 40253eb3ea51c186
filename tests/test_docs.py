"""The manual's Python examples run and its links hold. tests/systems runs its shell examples."""

import re

import pytest
from typer.main import get_command

from arena.cli.main import app
from tests.support.manual import PAGES, blocks, name_of
from tests.support.reference import EXAMPLES, ROOT


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=name_of)
def test_every_python_block_runs(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    for block in blocks(page, "python"):
        if block.is_run:
            exec(block.text, {"__name__": "__main__"})


def test_the_manual_has_examples_to_run():
    for language in ("python", "sh"):
        assert sum(block.is_run for page in PAGES for block in blocks(page, language)) >= 15


def test_every_command_and_flag_that_the_manual_shows_exists():
    """This covers the examples that cannot be run, too."""
    root = get_command(app)
    shown = [words for page in PAGES for b in blocks(page, "sh") for words, _ in b.commands()]
    for program, *words in shown:
        if program == "arena":
            command = root
            while hasattr(command, "get_command"):
                if not words or words[0].startswith("-"):
                    break
                name = words.pop(0)
                command = command.get_command(None, name)
                assert command, name
            flags = {flag for each in command.params for flag in each.opts + each.secondary_opts}
            assert {word for word in words if word.startswith("--")} <= {"--help", *flags}, words


def test_the_tutorial_quotes_its_game_as_it_is():
    source = (EXAMPLES / "coffee_stall.py").read_text(encoding="utf-8")
    quoted = blocks(ROOT / "docs/tutorials/multi-round-game.md", "py")
    assert len(quoted) >= 4
    assert [block.text for block in quoted if block.text not in source] == []


def test_the_architecture_names_only_files_and_classes_that_exist():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("arena/**/*.py"))
    paths, classes = re.findall(r"`([\w/]+\.py)`", page), re.findall(r"`([A-Z]\w+)[`.]", page)
    assert paths
    assert [p for p in paths if not (ROOT / "arena" / p).exists() and not (ROOT / p).exists()] == []
    assert [name for name in classes if not name.isupper() and f"class {name}" not in source] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_to_a_file(page):
    """The site that `make docs` builds cannot link to a folder."""
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.is_file(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
