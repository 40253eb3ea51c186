"""A copy of an arena never signs under its original's name."""

import shutil

import pytest

import arena
from arena.core.errors import InputError
from arena.inputs.data_folder import DataFolder
from arena.store.backup import back_up, restore
from arena.store.ownership import rotate_key
from arena.store.store import Store
from tests.support.matches import begin, finish
from tests.support.processes import run, run_json


def play_in(path):
    """Returns the log's origin and its size after one more match."""
    with Store(DataFolder(path)) as store:
        finish(store, begin(store))
        origin, size, *_ = store.checkpoint().splitlines()
    return origin, int(size)


def rotate_in(path):
    with Store(DataFolder(path), signs=False) as store:
        return rotate_key(DataFolder(path), store.database)


def test_a_renamed_folder_goes_on_with_no_step(data, tmp_path):
    origin, _ = play_in(data)
    data.rename(tmp_path / "moved")
    assert play_in(tmp_path / "moved") == (origin, 4)
    assert len(rotate_in(tmp_path / "moved").public.history) == 2


def test_a_copy_can_be_read_but_signs_only_under_a_new_log(data, tmp_path):
    origin, _ = play_in(data)
    copy = shutil.copytree(data, tmp_path / "a copy")
    with pytest.raises(InputError, match=f"arena adopt --data '{copy}' --new-log"):
        arena.play("second_price", data=copy)
    assert run_json("matches", "--data", copy) == run_json("matches", "--data", data)
    assert "still at" in run("adopt", "--data", copy, "--moved", exits=2).stderr
    (adopted,) = run_json("adopt", "--data", copy, "--new-log")
    assert play_in(copy) == (adopted["log"], 4)
    assert play_in(data) == (origin, 4)
    assert adopted["log"] != origin
    with pytest.raises(InputError, match="only the original may rotate"):
        rotate_in(copy)


def test_a_folder_moved_to_another_disk_goes_on_after_one_command(data, tmp_path):
    origin, _ = play_in(data)
    moved = shutil.copytree(data, tmp_path / "other disk")
    shutil.rmtree(data)
    run("adopt", "--data", moved, "--moved")
    assert play_in(moved) == (origin, 4)
    assert len(rotate_in(moved).public.history) == 2


def _delete_and_copy(old, data):
    shutil.rmtree(data)
    shutil.copytree(old, data)


@pytest.mark.parametrize(
    "put_back",
    [
        _delete_and_copy,
        lambda old, data: shutil.copytree(old, data, dirs_exist_ok=True),
        lambda old, data: shutil.copyfile(old / "arena.db", data / "arena.db"),
    ],
    ids=["in its place", "over it", "the database alone"],
)
def test_an_old_copy_that_is_put_back_does_not_sign(data, tmp_path, put_back):
    play_in(data)
    old = shutil.copytree(data, tmp_path / "yesterday")
    play_in(data)
    put_back(old, data)
    with pytest.raises(InputError, match="would fork the log"):
        play_in(data)


def test_the_key_and_database_alone_are_a_copy_too(data, tmp_path):
    play_in(data)
    (copy := tmp_path / "copy").mkdir()
    for name in "arena.key", "arena.db":
        shutil.copy(data / name, copy)
    with pytest.raises(InputError, match="is a copy"):
        rotate_in(copy)
    run("adopt", "--data", copy, "--new-log")
    with pytest.raises(InputError, match="only the original may rotate"):
        rotate_in(copy)


def test_an_arena_restored_beside_its_original_cannot_give_the_key_a_second_successor(
    data, tmp_path
):
    with Store(DataFolder(data)) as store:
        back_up(store, tmp_path / "backup")
    restore(tmp_path / "backup", DataFolder(tmp_path / "trial"), None, None)
    assert play_in(tmp_path / "trial")[0] != play_in(data)[0]
    with pytest.raises(InputError, match="only the original may rotate"):
        rotate_in(tmp_path / "trial")


def test_replicas_with_copies_of_the_folder_share_one_log(store, data, database, tmp_path):
    replica = shutil.copytree(data, tmp_path / "replica")
    with Store(DataFolder(replica), database) as other:
        for each in store, other, store:
            finish(each, begin(each))
        assert other.checkpoint() == store.checkpoint()
    with Store(DataFolder(replica), database) as restarted:
        assert restarted.checkpoint().splitlines()[:2] == [store.origin, "6"]
