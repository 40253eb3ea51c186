"""The function `arena.analyze`, which describes scenarios before any match is played."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from arena.client.scenarios import (
    MAX_FOLDER_DEPTH,
    entries_of,
    fault_of,
    naming_scenario,
    own_fault,
    read_scenario_files,
    scenario_paths,
)
from arena.core.catalog import find_mechanism, scenario_formats
from arena.core.data import JsonObject, exact
from arena.core.draws import Draws, Stream
from arena.core.errors import InputError
from arena.core.mechanism import Analysis, AnyMechanism, configure
from arena.inputs.files import StrPath, StrPaths, as_paths
from arena.inputs.user_code import MechanismSpec, load_mechanism, running_rules_of
from arena.reports.charts import save_chart
from arena.verifier.replay import draw_key


def _can_be_combined(path: Path) -> bool:
    """Return whether a file may form one scenario with others. A TOML file never does."""
    return not path.is_dir() and path.suffix.lower() != ".toml"


def _in_brief(faults: Mapping[str, str]) -> str:
    """Say why each mechanism refused a file, leaving out long lists of choices."""
    if len(set(faults.values())) == 1:
        return next(iter(faults.values()))
    reasons = (f"as {name}: {why.partition('; the choices')[0]}" for name, why in faults.items())
    return f"no mechanism reads it; --mechanism NAME tells more ({'; '.join(reasons)})"


def _draws(seed: int) -> Draws:
    """Return the random draws that a match with this seed and no signed seat would have."""
    seeds = (Stream(str(seed).encode(), label).block().hex() for label in ("public", "private"))
    return Draws(*(draw_key(each, []) for each in seeds))


@dataclass(frozen=True)
class Scenario:
    """The analysis of one scenario: its outcomes, Pareto frontier and bargaining solutions."""

    path: str | None
    mechanism: str
    roles: Sequence[str]
    analysis: Analysis = field(repr=False)

    @property
    def facts(self) -> JsonObject:
        """The analysis as JSON, as `arena analyze --json` prints it."""
        named = {"path": self.path, "mechanism": self.mechanism, "roles": list(self.roles)}
        return named | self.analysis.facts

    def plot(self, path: StrPath) -> None:
        """Draw the utility space, as SVG, PNG, PDF or HTML."""
        from arena.api.utility_space import utility_space

        title = Path(self.path.partition(", ")[0]).resolve().stem if self.path else self.mechanism
        save_chart(utility_space(self.analysis, self.roles, title), path)


@dataclass(frozen=True)
class ScenarioAnalyzer:
    """Finds the scenarios in files and folders, recognises their mechanisms, and analyzes them."""

    kind: type[AnyMechanism] | None
    params: Mapping[str, Any]
    seats: int | None
    seed: int | None

    def describe(self, kind: type[AnyMechanism], params: JsonObject, path: str | None) -> Scenario:
        with running_rules_of(kind):
            rules = configure(kind, exact({**params, **self.params}), self.seats)
            draws = _draws(self.seed or 0)
            written = rules.params.values or rules.deal(draws)
            if None in written:
                raise InputError(f"seat {written.index(None)} has no values to analyze")
            values = [rules.read_values(seat, each) for seat, each in enumerate(written)]
            roles = rules.roles() or [f"seat {seat}" for seat in range(rules.seats)]
            return Scenario(path, kind.name, roles, rules.analyze(values, draws))

    def _formats(self) -> list[tuple[str, str]]:
        return [each for each in scenario_formats() if not self.kind or each[0] == self.kind.name]

    def _recognise(self, files: Mapping[str, Path]) -> tuple[type[AnyMechanism], JsonObject]:
        if self.kind:
            return self.kind, read_scenario_files(self.kind.name, files)
        # A stray note beside a scenario's folder must not make one scenario of all that is there.
        telling = [
            path for name, path in files.items() if "/" not in name and _can_be_combined(path)
        ]
        telling = [path for path in telling if path.suffix.lower() in self._suffixes()]
        suffixes = [path.suffix.lower() for path in telling or files.values()]
        names = {name: None for each in suffixes for name, read in self._formats() if read == each}
        if not names:
            raise InputError(f"a scenario file ends in {' or '.join(self._suffixes())}")
        read, faults, parsed = {}, {}, []
        for name in names:
            try:
                params = read_scenario_files(name, files)
                parsed.append(name)
                # A reader may leave it to its mechanism to refuse a key.
                if len(names) > 1 and (
                    fault := own_fault(find_mechanism(name), params, self.params, self.seats)
                ):
                    raise InputError(fault)
                read[name] = params
            except InputError as error:
                faults[name] = str(error)
        if len(read) > 1:
            raise InputError(f"it could be for {' or '.join(read)}; choose with --mechanism")
        for name, params in read.items():
            return find_mechanism(name), params
        raise InputError(_in_brief({name: faults[name] for name in parsed or faults}))

    def _suffixes(self) -> list[str]:
        return sorted({suffix for _, suffix in self._formats()})

    def _as_one(self, paths: Sequence[Path]) -> tuple[Scenario | InputError, bool]:
        """Read the paths as one scenario. Return the result, and whether they could be parsed."""
        label = ", ".join(map(str, paths))
        try:
            with naming_scenario(paths):
                kind, params = self._recognise(scenario_paths(paths))
        except InputError as error:
            return error, False
        try:
            with (
                naming_scenario(paths)
                if self._is_scenario_at_fault(kind, params)
                else nullcontext()
            ):
                return self.describe(kind, params, label), True
        except InputError as error:
            return error, True

    def _is_scenario_at_fault(self, kind: type[AnyMechanism], params: JsonObject) -> bool:
        """Return whether an error would come from the files and not from the given parameters."""
        if not self.params and self.seats is None:
            return True
        with running_rules_of(kind):
            fault = fault_of(kind, exact({**params, **self.params}), self.seats)
            return not fault or bool(own_fault(kind, params, self.params, self.seats))

    def named(self, paths: Sequence[Path]) -> list[Scenario | InputError]:
        """Analyze the paths that the user gave.

        Files and folders side by side may be one scenario.
        """
        are_siblings = len({path.parent for path in paths}) == 1
        if are_siblings and any(map(_can_be_combined, paths)) and any(map(Path.is_dir, paths)):
            return self._whole_or_parts(paths, [paths], 0)
        return list(self.scenarios(paths))

    def scenarios(self, paths: Sequence[Path], depth: int = 0) -> Iterator[Scenario | InputError]:
        """Yield each scenario among these files and folders, or the error that it gave."""
        together = list(filter(_can_be_combined, paths))
        if len(together) > 1:
            yield from self._whole_or_parts(together, [[path] for path in together], depth)
        for path in paths:
            if path.is_dir():
                yield from self._in_folder(path, depth)
            elif len(together) < 2 or path not in together:
                yield self._as_one([path])[0]

    def _whole_or_parts(
        self, whole: Sequence[Path], parts: Sequence[Sequence[Path]], depth: int
    ) -> list[Scenario | InputError]:
        """Analyze the paths as one scenario, or separately if only that works."""
        result, is_read = self._as_one(whole)
        found = [] if is_read else [each for part in parts for each in self.scenarios(part, depth)]
        return found if any(isinstance(each, Scenario) for each in found) else [result]

    def _in_folder(self, folder: Path, depth: int) -> Iterator[Scenario | InputError]:
        known = self._suffixes()
        try:
            if depth > MAX_FOLDER_DEPTH:
                raise InputError(f"it is more than {MAX_FOLDER_DEPTH} folders deep")
            parts = [p for p in entries_of(folder) if p.is_dir() or p.suffix.lower() in known]
        except InputError as error:
            yield InputError(f"{folder}: {error}")
            return
        if any(map(_can_be_combined, parts)):
            found = self._whole_or_parts([folder], [parts], depth + 1)
        else:
            found = list(self.scenarios(parts, depth + 1))
        yield from found or ([] if depth else [self._as_one([folder])[0]])


@dataclass(frozen=True)
class Analyses(Sequence[Scenario]):
    """The result of `arena.analyze`: a sequence of scenarios, with `faults` for failures."""

    scenarios: Sequence[Scenario]
    faults: Sequence[str]

    def __len__(self) -> int:
        return len(self.scenarios)

    def __getitem__(self, index: Any) -> Any:
        return self.scenarios[index]


def analyze(
    paths: StrPaths | None = None,
    *,
    mechanism: MechanismSpec | None = None,
    params: Mapping[str, Any] | None = None,
    seats: int | None = None,
    seed: int | None = None,
) -> Analyses:
    """Describe scenarios: their outcomes, Pareto frontier and bargaining solutions.

    Args:
        paths: A scenario's files, its folder, or a folder of scenarios. Without paths, `mechanism`
            deals a scenario from `seed`.
        mechanism: A mechanism's name, class or `FILE.py:CLASS`. By default it is recognised from
            the files.
        params: Parameters that override those in the files.
        seats: The number of seats, for a mechanism that allows several.
        seed: The seed from which values are dealt, as in `arena.play`.

    Returns:
        A sequence of the scenarios. If some of several cannot be read, its `faults` says why.

    Raises:
        InputError: There is only one scenario and it cannot be analyzed, or neither `paths` nor
            `mechanism` is given.
    """
    kind = None if mechanism is None else load_mechanism(mechanism)
    analyzer = ScenarioAnalyzer(kind, params or {}, seats, seed)
    if not (places := as_paths(paths)):
        if kind is None:
            raise InputError("name a scenario's files or folder, or a --mechanism that deals one")
        return Analyses([analyzer.describe(kind, {}, None)], [])
    found = analyzer.named(places)
    if len(found) == 1 and isinstance(found[0], InputError):
        raise found[0]
    return Analyses(
        [each for each in found if isinstance(each, Scenario)],
        [str(each) for each in found if isinstance(each, InputError)],
    )
