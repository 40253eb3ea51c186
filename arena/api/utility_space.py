"""Draws a scenario's outcomes, Pareto frontier and bargaining solutions."""

from collections.abc import Sequence
from itertools import combinations

import altair as alt

from arena.core.data import JsonObject
from arena.core.mechanism import Analysis
from arena.economics.frontier import sampled_rows

_MOST_SEATS_PAIRED = 3
_MOST_LINES = 300
_LOOKS = {  # colour, shape, area, line width, opacity; later kinds are drawn on top
    "Outcomes": ("#b4b4b4", "circle", 14, 0.5, 0.5),
    "Pareto frontier": ("#0072b2", "circle", 36, 0.8, 0.6),
    "No deal": ("#000000", "cross", 110, 2, 1),
    "Kalai-Smorodinsky": ("#009e73", "square", 190, 5, 0.9),
    "Nash": ("#d55e00", "diamond", 130, 2.5, 1),
}

Points = dict[str, Sequence[Sequence[float]]]


def _points(analysis: Analysis) -> Points:
    facts, frontier = analysis.facts, analysis.frontier
    points = {
        "Outcomes": analysis.sample,
        "Pareto frontier": [frontier[row] for row in sampled_rows(len(frontier))],
        "No deal": [facts["reserved"]] if facts.get("reserved") else [],
        "Kalai-Smorodinsky": facts.get("kalai_smorodinsky_utilities") or [],
        "Nash": facts.get("nash_utilities") or [],
    }
    return {kind: each for kind, each in points.items() if len(each)}


def _scale(points: Points, look: int) -> alt.Scale:
    looks = [_LOOKS[kind][look] for kind in points]
    return alt.Scale(type="ordinal", domain=list(points), range=looks)


def _chart(points: Points, rows: list[JsonObject]) -> alt.Chart:
    # Plain data is passed over by Altair's schema check, which is slow on thousands of rows.
    chart: alt.Chart = alt.Chart({"values": rows}).encode(
        color=alt.Color("kind:N", scale=_scale(points, 0), title=None),
        opacity=alt.Opacity("kind:N", scale=_scale(points, 4), title=None),
    )
    return chart


def _scatter(points: Points, roles: Sequence[str], across: int, up: int, side: int) -> alt.Chart:
    rows = [
        {"kind": kind, "x": float(point[across]), "y": float(point[up])}
        for kind, each in points.items()
        for point in each
    ]
    padded = alt.Scale(zero=False, padding=12, nice=False)
    chart: alt.Chart = (
        _chart(points, rows)
        .mark_point(filled=True)
        .encode(
            x=alt.X("x:Q", title=f"Utility of {roles[across]}", scale=padded),
            y=alt.Y("y:Q", title=f"Utility of {roles[up]}", scale=padded),
            shape=alt.Shape("kind:N", scale=_scale(points, 1), title=None),
            size=alt.Size("kind:N", scale=_scale(points, 2), title=None),
        )
        .properties(width=side, height=side)
    )
    return chart


def _parallel(points: Points, roles: Sequence[str]) -> alt.Chart:
    """One line for each outcome, across an axis for each party."""
    names = [f"{role} ({n})" if roles.count(role) > 1 else role for n, role in enumerate(roles)]
    rows = [
        {"kind": kind, "line": f"{layer}/{number}", "party": name, "utility": float(utility)}
        for layer, (kind, each) in enumerate(points.items())
        for number, point in enumerate(each[:: -(-len(each) // _MOST_LINES)])
        for name, utility in zip(names, point, strict=True)
    ]
    across = alt.Axis(labelAngle=-25, grid=True)
    chart: alt.Chart = (
        _chart(points, rows)
        .mark_line()
        .encode(
            x=alt.X("party:N", sort=names, title=None, axis=across, scale=alt.Scale(padding=0.1)),
            y=alt.Y("utility:Q", title="Utility"),
            detail="line:N",
            strokeWidth=alt.StrokeWidth("kind:N", scale=_scale(points, 3), title=None),
        )
        .properties(width=max(560, 70 * len(roles)), height=380)
    )
    return chart


def utility_space(analysis: Analysis, roles: Sequence[str], title: str) -> alt.TopLevelMixin:
    """Return scatter plots for two or three parties, and parallel axes for any other number."""
    points, seats = _points(analysis), len(roles)
    if not 2 <= seats <= _MOST_SEATS_PAIRED:
        return _parallel(points, roles).properties(title=title)
    side = 440 if seats == 2 else 280
    pairs = [_scatter(points, roles, *pair, side) for pair in combinations(range(seats), 2)]
    return alt.hconcat(*pairs, title=title)
