import random
from datetime import date
from fractions import Fraction
from itertools import product

import pytest

from arena.core.errors import InputError
from arena.economics.bargaining.limits import Limits
from arena.economics.bargaining.terms import DerivedSpec, Terms
from tests.support.formulas import PARAMS, random_condition, random_number

TERMS = Terms.from_params(PARAMS)
DEAL = {"Price": "10.10", "Order size": 300, "Delivery": "2027-02-15", "Payment": "net 30"}
ALL_DEALS = list(product(*(range(issue.size) for issue in TERMS.agenda.issues)))


def value(text, kind="number", deal=DEAL):
    return TERMS.read(text, kind).value(TERMS.of(TERMS.agenda.choices(deal)))


def as_python(choices):
    deal = TERMS.agenda.deal(choices)
    days = (date.fromisoformat(deal["Delivery"]) - date(2027, 2, 1)).days
    return {"p": Fraction(deal["Price"]), "q": deal["Order size"], "d": days, "w": deal["Payment"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(14 - Price) * Order size", 1170),
        ("0.1 + 0.2", Fraction(3, 10)),
        ("Total / 9", Fraction(1010, 3)),
        ("10 - 3 - 2 * -2", 11),
        ("`Order size` * 2.5% + 1_000", Fraction(2015, 2)),
        ("Delivery - 2027-01-31", 15),
        ('if(Payment = "net 30", 7, 9) + MAX(1, 2, Price) + abs(-1)', Fraction(181, 10)),
    ],
)
def test_arithmetic_is_exact(text, expected):
    assert value(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Total <= 3030", 1),
        ("Total < 3030", 0),
        ("100 <= Order size <= 200", 0),
        ('Delivery <= "2027-02-20" and Delivery + 7 > 2027-02-21', 1),
        ("Payment not in ['net 30', 'net 60'] or not Price ≥ 11", 1),
    ],
)
def test_conditions(text, expected):
    assert value(text, "condition") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("__import__('os').system('true')", "cannot hold '.'"),
        ("open(1)", "unknown function"),
        ("9 ** 9 ** 9", "expected a number or a name"),
        ("Prise * 2", "did you mean 'Price'"),
        ("min(Total, 50,000)", "'50,000' is unclear"),
        ("Delivery - 2027-3-1", "is unclear"),
        ("Delivery - 2027-02-30", "is not a date"),
        ("Delivery * 2", "cannot be used on a date and a number"),
        ("if(Payment != 'net 3O', 1, 0)", "unknown option"),
        ("1 / (Price - 10)", "may divide by 0"),
        ("Price <= 3", "must give a number"),
        ("(Price", "closing bracket at the end"),
        ("", "expected a number"),
        ("1+" * 10**6, "at most 1,000 characters"),
        ("1+" * 150 + "1", "at most 200"),
        ("(" * 20 + "1" + ")" * 20, "nested at most 16"),
        ("*".join(["Total"] * 20), "more than 60 digits"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_formula_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        value(text)


def test_derived_amounts_cannot_multiply_the_work():
    doubled = [{"name": f"x{n + 1}", "formula": f"x{n} - x{n}"} for n in range(15)]
    with pytest.raises(InputError, match="at most 400 steps"):
        Terms.from_params({**PARAMS, "derived": [{"name": "x0", "formula": "1"}, *doubled]})


@pytest.mark.parametrize(
    ("amount", "words"),
    [
        (Fraction(-4399999, 100), "-43,999.99 EUR"),
        (5, "5.00 EUR"),
        (Fraction(2, 3), "about 0.67 EUR"),
    ],
)
def test_money_is_written_as_money(amount, words):
    assert DerivedSpec(name="x", formula="1", unit="EUR").words(amount) == words


def test_random_formulas_agree_with_python_and_stay_within_their_bounds():
    chance = random.Random(1)
    for _ in range(150):
        text, python = random_number(chance, 3)
        formula = TERMS.read(text, "number")
        for choices in chance.sample(ALL_DEALS, 4):
            expected = eval(python, {"F": Fraction, **as_python(choices)})
            assert formula.value(TERMS.of(choices)) == expected, text
            assert formula.bounds[0] <= expected <= formula.bounds[1], text


def test_the_search_finds_a_deal_exactly_when_there_is_one():
    chance, answers = random.Random(2), set()
    variables = [{"F": Fraction, **as_python(choices)} for choices in ALL_DEALS]
    for _ in range(40):
        texts, pythons = zip(*(random_condition(chance, 1) for _ in range(2)), strict=True)
        both = compile(" and ".join(pythons), "", "eval")
        found = Limits(TERMS, texts).some_deal()
        answers.add(found is None)
        if found is None:
            assert not any(eval(both, each) for each in variables), texts
        else:
            assert eval(both, {"F": Fraction, **as_python(found)}), texts
    assert answers == {True, False}
