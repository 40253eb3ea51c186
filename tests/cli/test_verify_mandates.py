"""`arena verify` does not pass over a mandate that it was asked to check."""

from arena.ledger.canonical import canonical
from arena.ledger.mandates import Mandate
from tests.support.processes import run
from tests.support.tenders import ARENA, Tendered


def test_a_folder_without_the_mandates_match_is_incomplete(tmp_path):
    (folder := tmp_path / "matches").mkdir()
    (folder / "other.jsonl").write_text(Tendered([20, 30]).whole)
    (key := tmp_path / "arena.pub").write_bytes(ARENA.public.pem)
    opening = Mandate(["price >= 25"]).opening("0" * 64, "1" * 32)
    (mandate := tmp_path / "seat-0.mandate").write_bytes(canonical(opening))
    done = run("verify", folder, "--key", key, "--mandate", mandate, exits=3)
    assert "mandates but no valid transcript" in done.stderr
