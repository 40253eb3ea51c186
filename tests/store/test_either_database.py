"""What the store does on SQLite, and on PostgreSQL when tests/systems runs it."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event, select, text, update

import arena
from arena.core.errors import InputError
from arena.inputs.data_folder import DataFolder
from arena.ledger import merkle
from arena.ledger.checkpoint import verify_checkpoint
from arena.ledger.disclosure import export
from arena.ledger.records import log_leaf
from arena.referee.seating import JoinRequest
from arena.store import progress
from arena.store.batch import Job, SeriesSlot
from arena.store.database import SCHEMA_REVISION, WriteConflict
from arena.store.heartbeat import LEASE_S, Heartbeat, leave, send_heartbeat
from arena.store.progress import RECONNECT_S, changes_since
from arena.store.store import Store
from arena.store.tables import clock, metadata, replicas
from tests.support.matches import ended, opened, taken


@pytest.fixture
def no_outages(monkeypatch):
    """So that a slow machine moves no deadline."""
    monkeypatch.setattr(progress, "OUTAGE_S", 50)


def set_back(store, column, seconds):
    with store.database.writing() as connection:
        connection.execute(update(column.table).values({column: column - seconds}))


def deadline(store, referee):
    return changes_since(store.database, 0).matches[referee.chain.match_id].deadline


def test_the_migrations_build_exactly_the_declared_tables(store):
    with store.database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == SCHEMA_REVISION
        assert compare_metadata(context, metadata) == []


def test_a_database_is_never_used_with_another_key_or_by_an_older_arena(
    store, data, database, tmp_path
):
    with pytest.raises(InputError, match="another arena key"):
        Store(DataFolder(tmp_path / "other"), database)
    with store.database.writing() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer arena"):
        Store(DataFolder(data), database)


def test_pages_cover_every_match_once_newest_first(store):
    batches = [ended(opened(store, name)) for name in ["second_price", "first_price"] * 3]
    store.save(batches)
    played = [batch.match_id for batch in batches]
    first = store.page(limit=4)
    rest = store.page(cursor=first.next_cursor, limit=4)
    assert [each["match_id"] for each in first.listings + rest.listings] == played[::-1]
    assert rest.next_cursor is None
    assert len(store.page(mechanism="first_price").listings) == 3
    assert [store.listing(played[0][:n])["match_id"] for n in (10, 64)] == [played[0]] * 2


def test_a_callers_odd_values_find_nothing_and_break_nothing(store):
    batch = ended(opened(store))
    store.save([batch])
    for wrong in ("", "%%%%%%%%", "' OR 1=1 --", "abcdef\0", "abcdef\ud800", f"{batch.match_id}0"):
        with pytest.raises(InputError):
            store.listing(wrong)
    assert store.page(mechanism="a\0").listings == store.page(cursor=-(2**53)).listings == []
    assert len(store.page(cursor=2**53).listings) == 1
    assert store.receipts(batch.match_id, 0, 2**53) == []


def test_groups_of_any_size_grow_the_log_that_single_leaves_would(store):
    tree, roots, waiting, proven = merkle.CompactTree(), {}, [], []
    for count in (1, 2, 5, 3, 8, 1):
        # Matches opened in the last group end in this one, among new ones and whole ones.
        ending, waiting = waiting, [opened(store) for _ in range(count)]
        batches = [*map(taken, waiting), *map(ended, ending), ended(opened(store))]
        store.save(batches)
        for batch in batches:
            leaves = [log_leaf("open", batch.match_id, batch.match_id)] * (not batch.start)
            for leaf in filter(None, [*leaves, batch.last_leaf]):
                tree.append(leaf)
                roots[tree.size] = tree.root()
            proven += [batch.match_id] * bool(batch.last_leaf)
    assert verify_checkpoint(store.checkpoint(), store.origin, store.key.public).root == tree.root()
    for old in roots:
        for new in {old, (old + tree.size) // 2, tree.size}:
            path = [bytes.fromhex(node) for node in store.consistency(old, new)["path"]]
            assert merkle.is_consistent(old, roots[old], new, roots[new], path)
    for match_id in proven:
        assert arena.verify(export(store.lines(match_id), "auditor")).status == "valid"


def test_a_large_group_takes_no_more_statements_than_a_small_one(store, no_outages):
    def statements(count):
        referees, seen = [opened(store) for _ in range(count)], []
        with store.database.reading() as connection:
            event.listen(connection.engine, "before_execute", lambda *_: seen.append(1))
        store.save([taken(referee) for referee in referees])
        store.save([ended(referee) for referee in referees])
        return len(seen)

    statements(1)
    assert statements(40) == statements(2) < 25


def test_writers_that_start_and_write_at_once_share_one_log(data, database):
    def write(_):
        with Store(DataFolder(data), database) as store:
            batches = [ended(opened(store)) for _ in range(5)]
            for batch in batches:
                store.save([batch])
            return [json.loads(store.lines(batch.match_id)[-1])["proof"] for batch in batches]

    with ThreadPoolExecutor(4) as pool:
        proofs = [proof for some in pool.map(write, range(4)) for proof in some]
    assert sorted(p[leaf]["index"] for p in proofs for leaf in ("open", "end")) == list(range(40))


def test_a_batch_that_does_not_continue_its_match_changes_nothing(store):
    referee, joins = opened(store), []
    store.save([taken(referee)])
    for name in "abc":
        referee.join(JoinRequest(name, "mcp"))
        joins.append(taken(referee))
    store.save(joins[:1])
    before = store.checkpoint(), store.lines(referee.chain.match_id)
    for repeated_or_early in (joins[0], joins[2]):
        with pytest.raises(WriteConflict):
            store.save([taken(opened(store)), repeated_or_early])
    assert (store.checkpoint(), store.lines(referee.chain.match_id)) == before


def test_a_place_in_a_series_goes_to_one_match(store):
    first = taken(opened(store), slot=store.next_slot("s"))
    store.save([first, taken(opened(store)), taken(opened(store))])
    with pytest.raises(WriteConflict):
        store.save([taken(opened(store), slot=SeriesSlot("s", 0))])
    assert store.next_slot("s") == ("s", 1)
    assert [listing["match_id"] for listing in store.series("s")] == [first.match_id]


def test_keeping_in_step_reads_only_what_changed_and_forgets_old_endings(
    store, monkeypatch, no_outages
):
    monkeypatch.setattr(progress, "ENDINGS_KEPT", 3)
    idle, finished = opened(store), opened(store)
    seen = store.save([taken(idle), taken(finished)]).version
    assert changes_since(store.database, seen).matches == {}
    store.save([ended(finished)])
    changes = changes_since(store.database, seen)
    assert {m: p.is_over for m, p in changes.matches.items()} == {finished.chain.match_id: True}
    assert not changes.is_whole
    for _ in range(4):
        send_heartbeat(store.database, Heartbeat("a"))
    late = changes_since(store.database, seen)
    assert (late.is_whole, list(late.matches)) == (True, [idle.chain.match_id])


def test_an_outage_puts_deadlines_off_by_its_length(store, no_outages):
    referee = opened(store)
    began = store.save([taken(referee, allowed_s=10)]).now
    referee.join(JoinRequest("a", "mcp"))
    store.save([taken(referee, allowed_s=None)])
    assert deadline(store, referee) == began + 10
    set_back(store, clock.c.last_tick, 100)
    with store.database.reading() as connection:
        down_since = connection.scalar(select(clock.c.last_tick))
    down_for = send_heartbeat(store.database, Heartbeat("a")).now - down_since
    assert deadline(store, referee) - began == pytest.approx(10 + down_for + RECONNECT_S, abs=1e-3)


def test_a_step_in_which_a_move_could_not_be_stored_begins_again(store, no_outages):
    refused, silent = opened(store), opened(store)
    store.save([taken(refused), taken(silent)])
    set_back(store, progress.progress.c.deadline, 61)
    echo = send_heartbeat(store.database, Heartbeat("a", stalled=[refused.chain.match_id]))
    assert echo.due == [silent.chain.match_id]
    assert echo.next_deadline == deadline(store, refused) == echo.now + 60


@pytest.mark.parametrize("how", ["dies", "leaves"])
def test_a_duty_and_its_deadlines_have_one_holder_until_it_is_gone(store, no_outages, how):
    def beat_of(replica, **more):
        return send_heartbeat(store.database, Heartbeat(replica, ["calls"], **more))

    referee = opened(store)
    duty = Job(referee.chain.match_id, "calls", "a", {"0": ["url"]})
    store.save([taken(referee, job=duty)])
    set_back(store, progress.progress.c.deadline, 61)
    holder, other = beat_of("a"), beat_of("b")
    assert (holder.jobs, holder.due) == ([duty], [duty.id])
    assert (other.jobs, other.due, other.has_peers) == ([], [], True)
    if how == "dies":
        set_back(store, replicas.c.last_beat, LEASE_S)
    else:
        leave(store.database, "a", [])
    assert send_heartbeat(store.database, Heartbeat("one that calls nobody")).jobs == []
    heir = beat_of("b")
    assert (heir.jobs, heir.due) == ([duty._replace(holder="b")], [])
    assert deadline(store, referee) == heir.now + 60
    assert beat_of("a").jobs == beat_of("b", known=[duty.id]).jobs == []
    assert beat_of("b", done=[duty.id]).jobs == []
