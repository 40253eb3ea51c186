"""Spreadsheets as people save them give the right result, or a message that names the doubt."""

import io
import random
import zipfile
from fractions import Fraction

import pytest
from openpyxl import Workbook

import arena
from arena.api.clear import clear_text
from arena.core.catalog import find_mechanism, find_reader
from arena.core.formats.numerals import without_noise
from arena.core.formats.table import Table, TableOptions
from tests.support.processes import ToolError, run

# For each layout of amounts: its further headings, and those cells for each of four rows.
LAYOUTS = {
    "second_price": ("", [""] * 4),
    "gsp": ("", [""] * 4),
    "uniform_price": ("", [""] * 4),
    "vcg": ("items,", ["Oak,", "Elm,", "Oak,", "Elm,"]),
    "mcafee": ("side,", ["buy,", "sell,", "buy,", "sell,"]),
}
each_layout = pytest.mark.parametrize("name", LAYOUTS)


def read(name, text, **options):
    """The case, without the searches that clearing it would run."""
    kind = find_mechanism(name)
    headings = [kind.report_key, *kind.report_headings]
    return kind.from_table(Table(text, headings, options=TableOptions(**options)))


def laid_out(name, heading, cells, **options):
    (headings, others), names = LAYOUTS[name], ("Ines", "Jo", "Kit", "Lu")
    rows = [f"{who},{other}{cell}" for who, other, cell in zip(names, others, cells, strict=False)]
    return read(name, "\n".join([f"name,{headings}{heading}", *rows]), **options)


def bids(text):
    case = read("first_price", text)
    return {name: bid and Fraction(bid) for name, bid in zip(case.names, case.reports, strict=True)}


@each_layout
@pytest.mark.parametrize(
    ("heading", "cells", "cause"),
    [
        ("bid,comment", ["700,", "2,500", "900,by phone"], "line 3.*is 2,500 one amount"),
        ("bid,notes", ["8,25", "8,75", "7"], "line 2.*is 8,25 one amount"),
        ("bid,Town", ["8,Ayr", "$1,100.50"], r"line 3.*is \$1,100.50 one amount"),
        ("bid,value,notes", ["5,6,", "1,200,1300"], "line 3.*is 1,200 one amount"),
        ("bid", ["7", "15", "4", "26"], "line 5.*sum of the rows above.*--keep 5"),
        ("bid", ["26", "7", "15", "4"], "line 2.*sum of all the other rows"),
        ("bid", ["7", "15", "4", "8.67"], "line 5.*average"),
        ("bid (CHF),value (£)", ["3,3", "5,5"], "line 1.*different currencies"),
        ("bid (thousands),value", ["3,3000", "5,5000"], "line 1.*different units"),
        ("bid (EUR)", ["3", "$5"], "line 3.*not in EUR"),
        ("bid", ["$3", "A$5"], r"line 3.*not in \$"),
        ("bid,currency", ["3,SEK", "5,NOK"], "line 3.*not in SEK"),
        ("bid,Paid in", ["3,€", "5,£"], "line 3.*not in €"),
        ("bid,Stück", ["3,10", "5,20"], "line 2.*no use for.*--ignore 'Stück'"),
        ("bid,status", ["3,ok", "5,withdrawn"], "no use for"),
    ],
)
def test_a_doubt_is_named_in_every_layout(name, heading, cells, cause):
    with pytest.raises(arena.InputError, match=cause):
        laid_out(name, heading, cells)


@each_layout
def test_a_doubted_line_can_be_kept_and_a_column_ignored(name):
    kept = laid_out(name, "bid", ["7", "15", "4", "26"], keep=[5])
    assert "Lu" in kept.names
    plain = laid_out(name, "bid", ["8", "5", "7"])
    for other in (
        laid_out(name, "bid,notes", ["8,25", "5,", "7,"], keep=[2]),
        laid_out(name, "bid,Stück", ["8,25", "5,30", "7,12"], ignore=["stück"]),
        laid_out(name, "bid,Your age", ["8,25", "5,30", "7,12"]),
        laid_out(name, "Betrag", ["8", "5", "7"], columns={"bid": "Betrag"}),
        laid_out(name, "bid (USD),Town", ["$8,Ayr", "$5,", "7,Ely"]),
    ):
        assert (other.names, other.reports) == (plain.names, plain.reports)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("first_price", "name,bid\nTotal in CHF,7\nIda,3\nJan,4", "line 2.*sum"),
        ("first_price", "name,bid CHF,value NOK\nIda,3,4", "different currencies"),
        ("first_price", "name;bid\nIda;3\nJan;4\nYhteensä;7", "line 4.*sum"),
        ("first_price", "name,bid\nIda,3\nJan,5\nRazem,8\nŚrednia,4", "line 4.*sum"),
        ("uniform_price", "name,bid,qty\nA,3,2\nB,5,4\nAll,26,6", "line 4.*times its price"),
        (
            "k_double",
            "name,side,bid\nS,sell,2\nA,buy,3\nB,buy,4\nC,buy,6\nDemand,buy,13\nT,sell,1",
            "line 6.*sum",
        ),
        ("max_nash_welfare", "name,Car,Cot,Alles\nA,7,3,10\nB,4,6,10", "column 4.*sum of the"),
        ("vcg", "name,bid,items,notes\nA,1,200,Oak\nB,9,Oak,", "line 2.*is 1,200 one amount"),
        (
            "vcg",
            "name,items,bid\nA,Birch + Elm,9\nB,Brich,4",
            "line 3.*'Brich' meant to be 'Birch'",
        ),
        ("vcg", "name,items,bid\nA,Lot 1,9\nB,Lot1,4", "line 3.*'Lot1' meant to be 'Lot 1'"),
        ("serial_dictatorship", "name,choice 1\nA,007\nB,7", "line 3.*'7' meant to be '007'"),
        ("serial_dictatorship", "name,choice 1\nA,Attic\nB,Attic\nC,Atic\nD,Atic", "line 4.*Atic"),
        ("serial_dictatorship", "name,choice 1,or else\nA,X,Y\nB,Y,X", "column 3.*not understood"),
        ("serial_dictatorship", "name,choice 1\nA,NaN\nB,7", "line 2.*not look like one item"),
        ("vcg", "name,items,bid\nA,none,1\nB,Oak,2", "line 2.*not look like an item"),
        ("first_price", "name,Part,bid\nA,buy,3\nB,sell,4", "column 2.*no use for"),
        ("max_nash_welfare", "Timestamp,Car,Cot\n9:00,1,9\n9:01,2,8", "no column holds names"),
        ("first_price", "Timestamp,bid\n2031-05-06 10:00,3", "no column holds names"),
        ("first_price", "Aikaleima,bid\n6.5.2031 10:00,3", "no column holds names"),
        ("first_price", "name,Your bid,Another bid\nA,3,4", "--column bid=HEADING"),
        ("first_price", "name,Reserve price\nA,3", "no column is headed 'bid'"),
        ("first_price", "name;bid\nA;R$ 1,200", "--decimal . for 1200, or --decimal , for 1.200"),
        ("first_price", "name;bid\nA;$1.200", "could be"),
        ("first_price", "name;bid\nA;1.23457E+11", "has lost digits"),
        ("first_price", "name;bid\nA;12345678.1234567", "at most 6 decimal places"),
        ("first_price", "name;bid\nA;5%", "not an amount"),
        ("first_price", "name;bid\nA;12-15", "not an amount"),
        ("first_price", "name;bid\nA;$5 m", "not an amount"),
    ],
)
def test_a_doubt_is_named(name, text, cause):
    with pytest.raises(arena.InputError, match=cause):
        clear_text(name, text, {"units": 1} if name == "uniform_price" else {})


@pytest.mark.parametrize(
    ("written", "amount"),
    {
        "$3,400": 3400,
        "£3,400": 3400,
        "$3,40": "3.4",
        "R$ 8,25": "8.25",
        "8,25 kr": "8.25",
        "kr. 8,25": "8.25",
        "8,25 zł": "8.25",
        "Fr. 8.-": 8,
        "₹3,45,000.00": 345000,
        "Rs. 1,23,45,678": 12345678,
        "3.5E+06": 3500000,
        "3,125E+06": 3125000,
        "1e+05": 100000,
        "\uff11\uff12円": 12,
        "7.6999999999999993": "7.7",
        "0,0999999999999996": "0.1",
        "0.000125": "0.000125",
    }.items(),
)
def test_an_amount_is_read_exactly(written, amount):
    assert bids(f"name;bid\nA;{written}") == {"A": Fraction(amount)}


def test_only_floating_point_noise_is_taken_off_an_amount_and_the_user_is_told():
    chance = random.Random(1)
    for _ in range(500):
        one, another = chance.randrange(10**6), chance.randrange(10**6)
        noisy = f"{one / 100 + another / 100:.17g}"
        assert Fraction(without_noise(noisy)) == Fraction(one + another, 100)
        typed = f"{one}.{chance.randrange(10**8):08d}"
        assert without_noise(typed) == typed
    notes = clear_text("first_price", "name,bid\nA,7.6999999999999993").notes
    assert notes == ["line 2, column 2 (bid): 7.6999999999999993 was read as 7.7"]


@pytest.mark.parametrize(
    ("text", "ignored"),
    [
        (",name,bid\n0,Ida,3\n1,Jan,5", ["column 1"]),
        (",Unnamed: 0,firm,bid\n0,0,Ida,3.0\n1,1,Jan,5.0", ["column 1", "Unnamed: 0"]),
        (",bid\nIda,3\nJan,5", []),
        ('"","name","bid"\n"1","Ida",3\n"2","Jan",5', ["column 1"]),
        ('"name"\t"bid"\n"1"\t"Ida"\t3\n"2"\t"Jan"\t5', ["column 1"]),
        (
            "Timestamp,What is your name?,How much do you bid? (€),Why?\n"
            "5/6/2031 9:00,Ida,3,For fun\n5/6/2031 9:01,Jan,5,",
            ["Timestamp", "Why?"],
        ),
        (
            "ID,Start time,Email,Name,Your name,Your offer\n"
            "1,5/6/31 9:00,anonymous,,Ida,3\n2,5/6/31 9:01,anonymous,,Jan,5",
            ["ID", "Start time", "Email"],
        ),
        ("Timestamp,Username,Town,Bid\n9:00,Ida,Ayr,3\n9:01,Jan,Ely,5", ["Timestamp", "Town"]),
    ],
)
def test_an_export_is_read_and_what_was_ignored_is_said(text, ignored):
    assert bids(text) == {"Ida": 3, "Jan": 5}
    assert clear_text("first_price", text).to_json()["ignored_columns"] == ignored


def test_a_name_may_be_in_two_columns_and_r_writes_na_for_no_bid():
    text = "Last name,First name,bid\nOrr,Ida,3\nOrr,Jan,NA"
    assert bids(text) == {"Ida Orr": 3, "Jan Orr": None}


@pytest.mark.parametrize(
    ("name", "text", "got"),
    [
        ("serial_dictatorship", "name,choice 1,choice 2\nA,8,9.0\nB,8,9.0\nC,9,", ["8", "9", ""]),
        ("top_trading_cycles", "name,owns,choice 1\nA,8,9.0\nB,9,8.0\nC,7,", ["9", "8", "7"]),
        (
            "boston",
            ",name,side,capacity,choice 1\n0,1,pupil,,8.0\n1,2,pupil,,8.0\n2,8,school,1.0,2.0",
            ["", "8"],
        ),
        ("serial_dictatorship", '"","name","choice.1"\n"1","A",8\n"2","B",NA', ["8", ""]),
        ("k_double", "Name,Buying or selling?,Price in EUR\nA,buy,5\nB,sell,3", [1, -1]),
        ("vcg", "name,items,bid\nA,8,5\nB,8.0,3\nC,8.00E+00,1", ["8", "", ""]),
        (
            "serial_dictatorship",
            "Timestamp,Email,Rooms [1st choice],Rooms [2nd choice],Diet\n"
            "9:00,a@x.org,Loft,Den,vegan\n9:01,b@x.org,Loft,Den,",
            ["Loft", "Den"],
        ),
        (
            "max_nash_welfare",
            ",Timestamp,Email Address,Car,Phone,Wishes\n0,9:00,a@x.io,9,1,no\n1,9:01,b@x.io,2,8,",
            ["Car", "Phone"],
        ),
    ],
)
def test_exports_of_choices_and_points(name, text, got):
    assert [row[1] for row in clear_text(name, text).rows()][1:] == got


def workbook(path, *sheets, formats=()):
    book = Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Day {number + 1}")
        for row in rows:
            sheet.append(row)
    for cell, shown in formats:
        book["Day 1"][cell].number_format = shown
    book.save(path)
    return path


SALE = [["Autumn sale"], [], ["Name", "Bid"], ["Zoë", 1.234], ["Jan", 0.1 + 0.2], [7, None]]


def test_a_workbook_is_read_and_its_numbers_are_in_no_doubt(tmp_path):
    path = workbook(tmp_path / "a.xlsx", SALE, [["Read me"]], formats=[("B4", "[$€-407]#,##0.00")])
    result = arena.clear("second_price", path)
    assert result.case.names == ["Zoë", "Jan", "7"]
    assert result.reports == [Fraction("1.234"), Fraction("0.3"), None]
    assert "only the sheet 'Day 1' was read" in result.notes
    workbook(path, SALE, [["name", "bid"], ["Kit", 4]])
    assert arena.clear("first_price", path, sheet="day 2").payments == [4]


@pytest.mark.parametrize(
    ("sheets", "formats", "cause"),
    [
        ([SALE, SALE], [], "--sheet: 'Day 1', 'Day 2'"),
        ([SALE], [("B4", '"$"#,##0.00'), ("B5", "#,##0.00\\ [$€-1]")], r"line 5.*not in \$"),
        ([SALE], [("B4", "0%")], "line 4.*'123.4%' is not an amount"),
        ([SALE], [("B4", "d-mmm")], "line 4.*not an amount"),
        ([[*SALE, ["Kit", "=2+3"]]], [], "line 7, column 2: this formula has not been calculated"),
        ([[*SALE, ["Kit", "1,234"]]], [], "sheet 'Day 1': line 7.*could be"),
    ],
)
def test_a_doubt_in_a_workbook_is_named(sheets, formats, cause, tmp_path):
    with pytest.raises(arena.InputError, match=cause):
        arena.clear("second_price", workbook(tmp_path / "a.xlsx", *sheets, formats=formats))


def test_a_workbook_that_is_huge_unzipped_or_damaged_is_refused(tmp_path):
    path, packed = workbook(tmp_path / "a.xlsx", SALE), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(65 * 2**20))
    for content, cause in (
        (packed.getvalue(), "at most 64 MiB unzipped"),
        (path.read_bytes()[:900], "not an .xlsx workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "save it as .xlsx"),
    ):
        path.write_bytes(content)
        with pytest.raises(arena.InputError, match=cause):
            arena.clear("second_price", path)


def test_a_matrix_is_read_from_a_workbook(tmp_path):
    rows = [[], [None, "L", "R"], ["U", "1, 2", "3, 4"], ["D", "5, 6", "7, 8"]]
    files = {"a.xlsx": workbook(tmp_path / "a.xlsx", rows).read_bytes()}
    payoffs = find_reader("matrix_game", [".csv"])(files)["payoffs"]
    assert payoffs == [[["1", "2"], ["3", "4"]], [["5", "6"], ["7", "8"]]]


def test_the_command_takes_answers_to_doubts_and_says_what_it_ignored(tmp_path):
    path = tmp_path / "gebote.txt"
    path.write_text("Wer\tBetrag\tPlatz\r\nJosé\t3\t1\r\nJan\t4\t2\r\nKit\t7\t3\r\n", "utf-16")
    command = ["clear", "second_price", path, "--column", "bid=Betrag", "--ignore", "Platz"]
    said = run(*command, "--keep", "4", "--out", tmp_path / "out.csv").stdout
    assert "Ignored columns: Platz" in said
    written = (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()
    assert [line.split("\t")[:3] for line in written[1::2]] == [
        ["José", "0", "0"],
        ["Kit", "1", "4"],
    ]


def test_the_tool_names_a_doubt_and_takes_the_answer(server):
    call = {"mechanism": "second_price", "csv": "name,Betrag,Platz\nA,3,x\nB,4,y\nC,7,z"}
    call |= {"columns": {"bid": "Betrag"}, "ignore": ["Platz"]}
    with pytest.raises(ToolError, match=r"line 4.*sum of the rows above"):
        server.call("clear", **call)
    answer = server.call("clear", **call, keep=[4], transcript=True)
    assert (answer["payments"], answer["ignored_columns"]) == ([0, 0, 4], ["Platz"])
    assert arena.verify(answer["transcript"], key=server.key).outcome["payments"] == [0, 0, 4]
