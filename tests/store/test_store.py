import json
import sqlite3
import stat
import subprocess

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

import arena
import arena.store.standings
from arena.core.errors import InputError
from arena.store.database import SCHEMA_REVISION
from arena.store.folder import DataFolder
from arena.store.store import Store
from arena.store.tables import metadata
from tests.support.processes import ARENA, run


def test_the_migrations_build_exactly_the_declared_tables(data):
    arena.play("second_price")
    with create_engine(DataFolder(data).database_url()).connect() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == SCHEMA_REVISION
        assert compare_metadata(context, metadata) == []


def test_secrets_on_disk_are_for_their_owner_alone(data):
    data.mkdir(mode=0o755)
    with Store(DataFolder(data)):
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in data.iterdir()}
    assert modes.pop("arena.pub") == 0o644
    assert "arena.key" in modes
    assert set(modes.values()) == {0o600}


def test_processes_that_start_at_once_share_one_key_and_one_log(data, tmp_path):
    plays = [
        subprocess.Popen(
            [*ARENA, "play", "second_price", "--json", "--out", f"out/{n}.jsonl"],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
        )
        for n in range(4)
    ]
    assert all(json.loads(play.communicate()[0])["moves"] == 3 for play in plays)
    with Store(DataFolder(data)) as store:
        latest = store.checkpoint()
        assert latest.split("\n")[1] == "8"
        (tmp_path / "log.checkpoint").write_text(latest)
        for path in (tmp_path / "out").glob("*.jsonl"):
            size = json.loads(path.read_text().splitlines()[-1])["proof"]["end"]["index"] + 1
            (tmp_path / "proof").write_text(json.dumps(store.consistency(size, 8)))
            alone = arena.verify(path, checkpoint=tmp_path / "log.checkpoint")
            assert alone.status == ("valid" if size == 8 else "incomplete")
            tied = arena.verify(path, checkpoint=[tmp_path / "log.checkpoint", tmp_path / "proof"])
            assert tied.check("checkpoints").verdict == "holds"


def test_a_database_is_never_used_with_another_key_or_by_an_older_arena(data, tmp_path):
    arena.play("second_price")
    with pytest.raises(InputError, match="another arena key"):
        Store(DataFolder(tmp_path / "other"), DataFolder(data).database_url())
    with sqlite3.connect(data / "arena.db") as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer arena"):
        Store(DataFolder(data))


def test_a_lost_key_is_not_silently_replaced(data):
    arena.play("second_price")
    (data / "arena.key").unlink()
    with pytest.raises(InputError, match="missing; restore it"):
        arena.play("second_price")


def test_a_file_that_is_no_database_is_named_and_left_alone(data):
    data.mkdir()
    (data / "arena.db").write_text("precious notes, " * 100)
    assert "not a database" in run("matches", exits=2).stderr
    assert (data / "arena.db").read_text().startswith("precious")


def test_a_data_folder_may_have_any_name(tmp_path):
    folder = tmp_path / "50% of ? and #é"
    arena.play("second_price", data=folder)
    assert (folder / "arena.db").stat().st_size > 0


def test_pages_cover_every_match_once_newest_first(data):
    played = [arena.play(name).match_id for name in ["second_price", "first_price"] * 3]
    with Store(DataFolder(data)) as store:
        first = store.page(limit=4)
        rest = store.page(cursor=first.next_cursor, limit=4)
        assert [each["match_id"] for each in first.listings + rest.listings] == played[::-1]
        assert rest.next_cursor is None
        assert len(store.page(mechanism="first_price").listings) == 3
        assert store.listing(played[0][:10])["match_id"] == played[0]
        for wrong in ("", "%%%%%%%%", "' OR 1=1 --"):
            with pytest.raises(InputError):
                store.listing(wrong)
