"""Saves an Altair chart to a file, with no network."""

import html
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arena.core.errors import InputError
from arena.inputs.data_folder import write_whole
from arena.inputs.files import StrPath

if TYPE_CHECKING:
    from altair import TopLevelMixin

FORMATS = (".svg", ".png", ".pdf", ".html")
_PAGE = '<!doctype html>\n<meta charset="utf-8">\n<title>{title}</title>\n{svg}\n'


def chart_format(path: StrPath) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"{path}: a chart's file must end in {', '.join(FORMATS)}")
    return suffix


def _spec(chart: "TopLevelMixin") -> dict[str, Any]:
    import altair

    with altair.data_transformers.disable_max_rows():
        return chart.to_dict(validate=False)


def chart_svg(chart: "TopLevelMixin") -> str:
    """An `svg` element, in which the chart's words are escaped. It can go straight into a page."""
    import vl_convert

    return vl_convert.vegalite_to_svg(_spec(chart), allowed_base_urls=[])


def save_chart(chart: "TopLevelMixin", path: StrPath) -> None:
    """Write SVG, PNG, PDF or HTML, by the file's suffix. Missing folders are made."""
    import vl_convert

    suffix, svg = chart_format(path), chart_svg(chart)
    if suffix == ".png":
        content = vl_convert.svg_to_png(svg, scale=2)
    elif suffix == ".pdf":
        content = vl_convert.svg_to_pdf(svg)
    elif suffix == ".html":
        content = _PAGE.format(title=html.escape(Path(path).stem), svg=svg).encode()
    else:
        content = svg.encode()
    write_whole(Path(path), content, mode=0o644)
