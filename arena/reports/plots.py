"""Builds a report's three kinds of chart: intervals, heat maps and lines."""

from collections.abc import Iterable

import altair as alt

from arena.core.data import JsonObject
from arena.reports.charts import chart_svg

_COLOURS = ["#2f7ed8", "#e8743b", "#19a979", "#b565c9", "#d4a000", "#e0527a", "#13a4b4", "#8a94a3"]
_LONGEST_LABEL = 320


_STYLE = {
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "labelLimit": _LONGEST_LABEL,
        "labelPadding": 6,
        "gridColor": "#e6e8ec",
        "domain": False,
        "ticks": False,
    },
    "legend": {"labelFontSize": 12, "labelLimit": _LONGEST_LABEL},
    "title": {"fontSize": 14, "anchor": "start", "offset": 12, "subtitleColor": "#5b6573"},
    "view": {"stroke": None},
}


def _legible(text: str) -> str:
    """Replace control characters, which XML cannot hold even when they are escaped."""
    return "".join(each if each.isprintable() else "\ufffd" for each in text)


def _chart(rows: Iterable[JsonObject]) -> alt.Chart:
    values = [
        {key: _legible(each) if isinstance(each, str) else each for key, each in row.items()}
        for row in rows
    ]
    return alt.Chart({"values": values})


def as_svg(chart: alt.LayerChart, title: str | None = None, note: str | None = None) -> str:
    heading = alt.Title(_legible(title), subtitle=note or alt.Undefined) if title else alt.Undefined
    styled = chart.copy(deep=False)
    styled.title, styled.config = heading, _STYLE
    return chart_svg(styled)


def intervals(rows: list[JsonObject], axis: str, percent: bool, zero: bool) -> alt.LayerChart:
    """A point and its interval for each `label`."""
    base = _chart(rows).encode(y=alt.Y("label:N", sort=None, title=None))
    ticks = alt.Axis(format="~%" if percent else alt.Undefined, tickCount=6)
    scale, title = alt.Scale(zero=zero, padding=12), f"{_legible(axis)}, with 95% interval"
    points = base.mark_circle(size=80, opacity=1, color=_COLOURS[0]).encode(
        x=alt.X("value:Q", title=title, scale=scale, axis=ticks)
    )
    bars = base.mark_rule(strokeWidth=2, color=_COLOURS[0]).encode(x="low:Q", x2="high:Q")
    layers = [points, bars]
    if zero:
        layers.append(_chart([{"value": 0}]).mark_rule(color="#5b6573").encode(x="value:Q"))
    return alt.LayerChart(layer=layers, width=420, height=alt.Step(24))


def heat_map(pairs: list[JsonObject], agents: list[str]) -> alt.LayerChart:
    order = alt.Scale(domain=agents, paddingInner=0.05)
    base = _chart(pairs).encode(
        x=alt.X("against:N", title="against", scale=order, axis=alt.Axis(labelAngle=-35)),
        y=alt.Y("agent:N", title=None, scale=order),
    )
    shades = alt.Scale(
        domain=[0, 0.5, 1], range=["#ee9a6e", "#f4f5f7", "#6ea8e6"], interpolate="rgb"
    )
    tiles = base.mark_rect().encode(color=alt.Color("value:Q", scale=shades, legend=None))
    figures = base.mark_text(fontSize=12).encode(text=alt.Text("value:Q", format=".0%"))
    return alt.LayerChart(layer=[tiles, figures], width=alt.Step(56), height=alt.Step(36))


def lines(points: list[JsonObject], along: str, every: list[str]) -> alt.LayerChart:
    """A line and a band for each `line`. Its place in `every` gives it one colour in all charts."""
    drawn = list(dict.fromkeys(point["line"] for point in points))
    places = map(every.index, drawn) if len(every) <= len(_COLOURS) else range(len(drawn))
    names, colours = list(map(_legible, drawn)), [_COLOURS[each % len(_COLOURS)] for each in places]
    legend = alt.Legend(orient="bottom", direction="vertical", symbolType="stroke", symbolOpacity=1)
    steps = len({point["x"] for point in points})
    base = _chart(points).encode(
        x=alt.X(
            "x:Q",
            title=along,
            scale=alt.Scale(zero=False, nice=False),
            axis=alt.Axis(grid=False, format="d", tickMinStep=1, tickCount=min(steps, 6)),
        ),
        color=alt.Color(
            "line:N",
            title=None,
            scale=alt.Scale(domain=names, range=colours),
            legend=legend if any(names) else None,
        ),
    )
    up = alt.Y("value:Q", title=None, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=5))
    line = base.mark_line(strokeWidth=2, point=steps <= 12).encode(y=up)
    band = base.mark_area(opacity=0.16).encode(y="low:Q", y2="high:Q")
    return alt.LayerChart(layer=[line, band], width=300, height=170)
