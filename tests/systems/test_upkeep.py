"""Tokens, rotation, backups and moves, on either database."""

import shutil
import time
from importlib import import_module
from unittest.mock import patch

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import insert, select, text

import arena
from arena.core.errors import InputError
from arena.inputs.data_folder import DataFolder, sqlite_url
from arena.store import moving
from arena.store.backup import back_up, restore
from arena.store.copying import tables_in
from arena.store.database import DatabaseFailed
from arena.store.heartbeat import leave
from arena.store.monitor_queries import leaves
from arena.store.ownership import rotate_key
from arena.store.standings import Standings
from arena.store.store import Store
from arena.store.tables import replicas
from tests.support.backups import take_to_another_machine
from tests.support.matches import begin, finish


def last_beat(store, seconds_ago):
    with store.database.writing() as connection:
        connection.execute(
            insert(replicas).values(id="server", last_beat=time.time() - seconds_ago)
        )


def contents(store):
    with store.database.reading() as connection:
        return {
            name: sorted(
                connection.execute(select(*(c for c in table.c if c.name != "location"))), key=repr
            )
            for name, table in tables_in(connection).items()
        }


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    if request.param == "sqlite":
        return sqlite_url(tmp_path / "elsewhere.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def busy(store):
    """A match that has ended, one in play, and a token."""
    finish(store, begin(store))
    in_play = begin(store)
    store.tokens.create("ann", "player")
    Standings(store.database).enrol()
    return in_play


def test_a_token_is_revoked_by_account_name_or_itself(store):
    made = [store.tokens.create(name, "player") for name in ("ann", "bob", "twin", "twin")]
    with pytest.raises(InputError, match="several tokens"):
        store.tokens.revoke("twin")
    with pytest.raises(InputError, match="no token") as refusal:
        store.tokens.revoke(made[0][1] + "x")
    assert made[0][1] not in str(refusal.value)
    for which in made[0][0].id, "bob", made[2][1]:
        store.tokens.revoke(which)
    assert [store.tokens.account_of(token) for _, token in made] == [None, None, None, made[3][0]]
    listed = {each.account: bool(each.revoked_at) for each in store.tokens.issued()}
    assert listed == {account.id: account != made[3][0] for account, _ in made}


def test_matches_from_before_during_and_after_a_rotation_verify(store, data, database, tmp_path):
    before, spanning = finish(store, begin(store)), begin(store)
    shutil.copytree(data, tmp_path / "replica")
    rotate_key(DataFolder(data), store.database)
    with Store(DataFolder(data), database) as rotated:
        transcripts = before, finish(rotated, spanning), finish(rotated, begin(rotated))
        assert rotated.origin == store.origin
    for key, last in (data / "arena.pub", "valid"), (tmp_path / "replica/arena.pub", "invalid"):
        assert [arena.verify(t, key=key).status for t in transcripts] == ["valid", "valid", last]
    with pytest.raises(InputError, match=r"copy the new arena\.key"):
        Store(DataFolder(tmp_path / "replica"), database)
    with pytest.raises(InputError, match="only the original may rotate"):
        rotate_key(DataFolder(tmp_path / "replica"), store.database)


def test_a_running_arena_is_neither_rotated_nor_moved(store, data, database, tmp_path):
    last_beat(store, seconds_ago=-600)  # however slow this machine is
    with pytest.raises(InputError, match="stop the arena's servers"):
        rotate_key(DataFolder(data), store.database)
    with pytest.raises(InputError, match="stop the arena's servers"):
        moving.move(DataFolder(data), database, sqlite_url(tmp_path / "new.db"))
    leave(store.database, "server", [])
    assert len(rotate_key(DataFolder(data), store.database).public.history) == 2


def test_a_backup_restores_every_row_and_the_key(store, busy, tmp_path):
    back_up(store, tmp_path / "backup")
    assert (tmp_path / "backup").stat().st_mode & 0o077 == 0
    take_to_another_machine(tmp_path / "backup")
    restore(tmp_path / "backup", DataFolder(tmp_path / "new"), None, [store.checkpoint()])
    with Store(DataFolder(tmp_path / "new")) as restored:
        assert contents(restored) == contents(store)
        assert arena.verify(finish(restored, busy)).status == "valid"


def test_an_older_backup_never_goes_on_with_the_same_log(store, busy, tmp_path):
    path, folder = tmp_path / "backup", DataFolder(tmp_path / "new")
    last_beat(store, seconds_ago=60)  # as it seems by the end of a long copy
    back_up(store, path)
    with pytest.raises(InputError, match="could contradict a receipt"):
        restore(path, folder, None, [store.checkpoint()])
    finish(store, busy)
    back_up(store, tmp_path / "later")
    begin(store)
    with pytest.raises(InputError, match="fork the log"):
        restore(tmp_path / "later", folder, None, [store.checkpoint()])
    with pytest.raises(InputError, match="is a backup"):
        Store(DataFolder(), sqlite_url(path))

    assert restore(path, folder, None, None).lost == [busy.chain.match_id]
    with Store(folder) as restored:
        assert restored.origin != store.origin
        assert [listing["status"] for listing in restored.page().listings] == ["aborted"]
        assert '"type":"lost"' in leaves(restored, 3, 1)["leaves"][0]
        assert arena.verify(finish(restored, begin(restored))).status == "valid"


def test_a_restore_overwrites_nothing_and_takes_only_a_whole_backup(
    store, data, database, tmp_path
):
    path, other = tmp_path / "backup", DataFolder(tmp_path / "other")
    back_up(store, path)
    with pytest.raises(InputError, match="exists"):
        back_up(store, path)
    with pytest.raises(InputError, match="never overwritten"):
        restore(path, DataFolder(data), database, None)
    other.arena_key()
    with pytest.raises(InputError, match="another arena's key"):
        restore(path, other, None, None)
    whole = path.read_bytes()
    for content in b"", b"text", whole[: len(whole) // 2]:
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a whole file"):
            restore(path, DataFolder(tmp_path / "new"), None, None)


def test_a_restore_into_a_folder_that_has_rotated_since_keeps_the_newer_key(
    data, database, tmp_path
):
    with Store(DataFolder(data)) as old:
        back_up(old, tmp_path / "backup")
        newer = rotate_key(DataFolder(data), old.database)
    restore(tmp_path / "backup", DataFolder(data), database, None)
    with Store(DataFolder(data), database) as restored:
        assert restored.key.public.pem == newer.public.pem


@pytest.mark.parametrize("is_cut_short", [False, True])
def test_a_move_takes_everything_and_seals_what_it_leaves(data, database, is_cut_short):
    folder = DataFolder(data)
    with Store(folder) as old:
        finish(old, begin(old))
        in_play = begin(old)
        before = contents(old)
        if is_cut_short:
            failing = patch.object(moving, "copy_rows", side_effect=KeyboardInterrupt)
            with failing, pytest.raises(KeyboardInterrupt):
                moving.move(folder, None, database)
            with pytest.raises(InputError, match="run `arena move` again"):
                Store(folder)
        assert moving.move(folder, None, database) == (old.origin, 3)
        with pytest.raises(DatabaseFailed):
            begin(old)
    with Store(folder) as new:
        assert contents(new) == before
        assert arena.verify(finish(new, in_play)).status == "valid"
    with pytest.raises(InputError, match="was moved to"):
        Store(folder, sqlite_url(data / "arena.db"))


def test_a_database_from_before_leaves_were_kept_gets_them(store, busy):
    kept = leaves(store, 0, 10)
    with store.database.writing() as connection:
        connection.execute(text("ALTER TABLE subtrees DROP COLUMN leaf"))
        connection.execute(text("ALTER TABLE tokens DROP COLUMN revoked_at"))
        with Operations.context(MigrationContext.configure(connection)):
            import_module("arena.store.migrations.versions.0003_leaves_and_revocation").upgrade()
    assert leaves(store, 0, 10) == kept
    assert len(kept["leaves"]) == 3
