import pytest

from arena.client import scenarios
from arena.core.errors import InputError


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


def test_a_folder_gives_its_files_by_relative_path_without_litter(tmp_path):
    litter = ".DS_Store", "a/._x.txt", "__MACOSX/x.txt", ".git/HEAD", "Thumbs.db", "p2.txt~"
    write(tmp_path, "p10.txt", "p2.txt", "a/b/x.txt", *litter)
    assert list(scenarios.scenario_paths(tmp_path)) == ["p2.txt", "p10.txt", "a/b/x.txt"]


def test_files_of_one_name_are_all_kept_in_order(tmp_path):
    write(tmp_path, "a/p.xml", "b/p.xml")
    named = [tmp_path / "b/p.xml", tmp_path / "a/p.xml", tmp_path / "a/p.xml"]
    assert list(scenarios.scenario_paths(named).values()) == named


def test_folders_past_the_limits_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="holds no file"):
        scenarios.scenario_paths(tmp_path)
    write(tmp_path, "a.toml", "b.toml", "c.toml")
    monkeypatch.setattr(scenarios, "MAX_SCENARIO_BYTES", 15)
    with pytest.raises(InputError, match="MiB in all"):
        scenarios.read_scenario("alternating_offers", tmp_path)
    monkeypatch.setattr(scenarios, "MAX_SCENARIO_FILES", 2)
    with pytest.raises(InputError, match="at most 2 files"):
        scenarios.scenario_paths(tmp_path)


def test_a_folder_that_links_to_itself_is_refused(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    with pytest.raises(InputError, match="nested more than 8 deep"):
        scenarios.scenario_paths(tmp_path)
