"""A small negotiation, and random formulas over it, each with its meaning in Python."""

PARAMS = {
    "issues": [
        {"name": "Price", "unit": "EUR", "min": "9.50", "max": "11.00", "step": "0.30"},
        {"name": "Order size", "min": 100, "max": 400, "step": 100},
        {"name": "Delivery", "min": "2027-02-01", "max": "2027-03-01", "step": 14},
        {"name": "Payment", "options": ["net 30", "net 60"]},
    ],
    "derived": [{"name": "Total", "formula": "Price * Order size", "unit": "EUR"}],
}

_LEAVES = [
    ("Price", "p"),
    ("Order size", "F(q)"),
    ("Total", "(p * q)"),
    ("(Delivery - 2027-02-01)", "F(d)"),
    ("10.1", "F('10.1')"),
    ("300", "F(300)"),
    ("-7%", "F(-7, 100)"),
]


def random_number(chance, depth):
    if not depth:
        return chance.choice(_LEAVES)
    (a, x), (b, y) = random_number(chance, depth - 1), random_number(chance, depth // 2)
    test, truth = random_condition(chance, 0)
    return chance.choice(
        [
            *((f"({a} {sign} {b})", f"({x} {sign} {y})") for sign in "+-*"),
            *((f"{name}({a}, {b})", f"{name}({x}, {y})") for name in ("min", "max")),
            (f"({a} / (-1 - abs({b})))", f"({x} / (-1 - abs({y})))"),
            (f"if({test}, {a}, {b})", f"({x} if {truth} else {y})"),
        ]
    )


def random_condition(chance, depth):
    (a, x), (b, y) = random_number(chance, depth), random_number(chance, 0)
    sign = chance.choice(["<", "<=", "==", "!=", ">=", ">"])
    text, python = f"{a} {sign} {b}", f"{x} {sign} {y}"
    return chance.choice(
        [
            (text, f"({python})"),
            (f"not {text} and Payment in ['net 60']", f"(not {python} and w == 'net 60')"),
            (f"{text} or Delivery > 2027-02-15", f"({python} or d > 14)"),
        ]
    )
