"""PostgreSQL databases as operators really make, copy and restrict them."""

import time

import pytest

import arena
from arena.core.errors import InputError
from arena.inputs.data_folder import DataFolder
from arena.store.store import Store
from tests.support.matches import begin, finish
from tests.support.postgres import PASSWORD
from tests.support.processes import Server, run


def test_a_database_made_under_the_c_locale_works_for_an_ordinary_user(postgres, data):
    postgres.execute(f"CREATE ROLE plain LOGIN PASSWORD '{PASSWORD}'")
    postgres.execute("CREATE DATABASE in_c OWNER plain ENCODING 'SQL_ASCII' TEMPLATE template0")
    with Server(data, "--database", postgres.url("in_c").replace("arena:", "plain:")) as server:
        match_id = server.open("second_price", ["open", "truthful"])
        token = server.join(match_id, name="李")
        server.move(token, server.turn(token)["turn"], {"bid": 1})
        result = server.result(match_id, token)
    assert result["seats"][0]["name"] == "李"
    assert result["verification"]["status"] == "valid"


def test_a_copied_database_signs_only_under_a_new_log(postgres, data, database):
    with Store(DataFolder(data), database) as original:
        finish(original, begin(original))
    postgres.execute(f"CREATE DATABASE its_copy TEMPLATE {database.rpartition('/')[2]}")
    with pytest.raises(InputError, match="is a copy"):
        Store(DataFolder(data), postgres.url("its_copy"))
    run("adopt", "--new-log", "--database", postgres.url("its_copy"))
    with Store(DataFolder(data), postgres.url("its_copy")) as copy:
        assert copy.origin != original.origin
        assert arena.verify(finish(copy, begin(copy))).status == "valid"


def test_the_health_check_fails_while_the_database_reads_but_takes_no_write(store, data, database):
    def execute(statement):
        with store.database.writing() as connection:
            connection.exec_driver_sql(statement)

    def becomes(status):
        for _ in range(50):
            if server.http.get(f"{server.url}/healthz").status_code == status:
                return True
            time.sleep(0.1)
        return False

    with Server(data, "--database", database) as server:
        assert becomes(200)
        execute(
            "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql "
            "AS 'BEGIN RAISE read_only_sql_transaction; END';"
            "CREATE TRIGGER refuse BEFORE UPDATE ON clock EXECUTE FUNCTION refuse()"
        )
        assert becomes(503)
        assert server.call("list_matches")["matches"] == []
        execute("DROP TRIGGER refuse ON clock")
        assert becomes(200)
