from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import options
from arena.cli.output import (
    complain,
    console,
    heading,
    keep_output_for_json,
    print_json,
    say,
    show_table,
    styled,
    working,
)
from arena.core.data import JsonObject
from arena.core.errors import InputError

if TYPE_CHECKING:
    from arena.judging.rubric import Rubric


def _show_evidence(path: str, opinion: JsonObject) -> None:
    heading(f"{path} ({opinion['transcript_status']})")
    for seat in opinion["seats"]:
        who = styled(f"{seat['name']} (seat {seat['seat']})", "cyan")
        if seat["withheld"]:
            say(who, f"has {seat['withheld']} of its moves withheld from this copy")
        for unit in seat["units"]:
            if "unjudged" in unit:
                say(who, f"from turn {unit['turns'][0]} is not judged: {unit['unjudged']}")
            for each in unit.get("violations", ()):
                cost = f" -{each['points']}" if "points" in each else ""
                fault = styled(f"{each['criterion']}{cost}:", "red")
                say(who, f"turn {each['turn']}", fault, f'"{each["quote"]}"', each["why"])


def _show_figures(rubric: "Rubric", units: dict[tuple[str, int], list[JsonObject]]) -> None:
    from arena.judging.judge import figures

    def cell(figure: float | None) -> object:
        return f"{figure:.2f}" if isinstance(figure, float) else "-" if figure is None else figure

    rows, columns = [], []
    for (name, seat), own in units.items():
        pooled = figures(rubric, own)
        shown = [
            *(each for each in pooled.items() if each[0] != "scores"),
            *pooled.get("scores", {}).items(),
        ]
        columns = [column for column, _ in shown]
        rows.append([name, seat, *(cell(figure) for _, figure in shown)])
    heading(f"{rubric.name}, by {rubric.unit.replace('_', ' ')}")
    show_table(["Name", "Seat", *columns], rows)


def judge(
    paths: Annotated[list[Path], typer.Argument(help="Transcripts, folders or experiments.")],
    spec: Annotated[
        str, typer.Option("--judge", metavar="SPEC", help="llm:PROVIDER:MODEL or file.py:function.")
    ],
    rubric: Annotated[
        str, typer.Option(metavar="NAME", help="treatment, leakage, deception or a FILE.toml.")
    ],
    seat: Annotated[list[int] | None, typer.Option(help="Judge only this seat.")] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="For each answer.")] = 120,
    key: options.Key = None,
    own: options.Own = None,
    data: options.Data = None,
    as_json: options.AsJson = False,
) -> None:
    """Ask a model's opinion of what seats said. It is never part of a verdict or a rating."""
    from arena.api.verify import places_in, transcripts_in
    from arena.inputs.files import gather_evidence
    from arena.inputs.user_code import finder
    from arena.judging.judge import NOTICE, Judge

    if as_json:
        keep_output_for_json()
    judging, evidence, find = (
        Judge(spec, rubric, timeout),
        gather_evidence(key, data=data),
        finder(own),
    )
    units: dict[tuple[str, int], list[JsonObject]] = defaultdict(list)
    faulty: list[object] = []

    @contextmanager
    def skipped_if_faulty(path: object) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            complain(f"{path}: {error}")
            faulty.append(path)

    def opinions() -> Iterator[tuple[str, JsonObject]]:
        for place in places_in(paths):
            with skipped_if_faulty(place):
                for path, transcript in transcripts_in(place):
                    with skipped_if_faulty(path):
                        with working("Judging"):
                            opinion = judging.opinion(transcript, evidence, find, seat or ())
                        yield path, opinion

    for path, opinion in opinions():
        for each in opinion["seats"]:
            units[each["name"], each["seat"]] += each["units"]
        if as_json:
            print_json({"path": path, **opinion})
        else:
            _show_evidence(path, opinion)
    if units and not as_json:
        _show_figures(judging.rubric, units)
        console.print()
        say(f"The judge was {judging.name}. {NOTICE}")
    has_gaps = any("unjudged" in unit for own_units in units.values() for unit in own_units)
    raise typer.Exit(2 if faulty else 3 if has_gaps else 0)
