"""A subtotal, or a total with tax, is not taken for a bid."""

import pytest

import arena

GROUPS = "Ana,11\nBo,16\nEast,27\nCid,2\nDee,6\nWest,8\n"


def cleared(folder, rows, **options):
    (folder / "bids.csv").write_text(f"name,bid\n{rows}")
    return arena.clear("second_price", folder / "bids.csv", **options)


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        (GROUPS, 4),
        (f"{GROUPS}Everyone,35\n", 4),
        (f"Eve,5\nNorth,5\n{GROUPS}", 3),
        ("Ana,10\nBo,15\nCid,5\nTotal incl. tax,36\n", 5),
        ("Ana,10\nBo,15\nCid,5\nSumme inkl. MwSt,36\n", 5),
    ],
)
def test_the_row_is_named(tmp_path, rows, line):
    with pytest.raises(arena.InputError, match=f"line {line},.*--keep"):
        cleared(tmp_path, rows)


def test_real_bids_that_look_like_subtotals_can_be_kept(tmp_path):
    assert cleared(tmp_path, GROUPS, keep=[4, 7]).payments[2] == 16


def test_ties_and_one_chance_sum_are_bids(tmp_path):
    assert sum(cleared(tmp_path, "Ana,7\nBo,7\nCid,9\nDee,9\n").payments) == 9
    assert sum(cleared(tmp_path, "Ana,1\nBo,2\nCid,3\nDee,9\nEve,4\n").payments) == 4
