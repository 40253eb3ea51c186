"""Recognises the random generators and clocks that a rule may not use."""

import ast
import inspect
from functools import lru_cache
from types import ModuleType

CLOCK = "the clock"
_CHANCE_MODULES = {
    "random": "Python's `random`",
    "_random": "Python's `random`",
    "secrets": "Python's `secrets`",
    "numpy.random": "NumPy's `random`",
}
_UNREPEATABLE_FUNCTIONS = {
    **{(owner, "urandom"): "`os.urandom`" for owner in ("posix", "nt")},
    **{(owner, "getpid"): "the process id" for owner in ("posix", "nt")},
    ("posix", "getrandom"): "`os.getrandom`",
    ("posix", "times"): CLOCK,
    **{("uuid", name): "a random UUID" for name in ("uuid1", "uuid4")},
    **{("datetime", name): CLOCK for name in ("now", "utcnow", "today")},
    **{
        ("time", name + unit): CLOCK
        for name in (
            *("time", "monotonic", "perf_counter", "process_time", "thread_time", "clock_gettime"),
            *("localtime", "gmtime", "ctime", "asctime", "strftime"),
        )
        for unit in ("", "_ns")
    },
}
_SEEDABLE = ("Random", "RandomState", "default_rng", "seed")


def source_in_module(module: str) -> str | None:
    return _CHANCE_MODULES.get(".".join(module.split(".")[:2]))


def is_a_date(found: object) -> bool:
    return isinstance(found, type) and found.__module__ == "datetime"


def source_named(found: object) -> str | None:
    """What to call the object, if it is a global source of chance or a clock."""
    if isinstance(found, ModuleType):
        return source_in_module(found.__name__)
    owner = getattr(found, "__self__", None) if callable(found) else None
    named = found if owner is None else owner
    if isinstance(named, ModuleType):
        module = named.__name__
    else:
        module = str(getattr(named if callable(named) else type(named), "__module__", ""))
    name = getattr(found, "__name__", "") if callable(found) else ""
    return source_in_module(module) or _UNREPEATABLE_FUNCTIONS.get((module, name))


def _resolved(node: ast.expr, module: ModuleType) -> object:
    """What a name, or a chain of attributes of modules and classes, refers to."""
    if isinstance(node, ast.Name):
        return vars(module).get(node.id)
    if isinstance(node, ast.Attribute):
        owner = _resolved(node.value, module)
        return getattr(owner, node.attr, None) if isinstance(owner, ModuleType | type) else None
    return None


@lru_cache(maxsize=64)
def used_on_import(module: ModuleType) -> dict[str, str]:
    """The names that the module's top level or a class body fills from such a source, unseeded."""
    try:
        statements = ast.parse(inspect.getsource(module)).body
    except (OSError, TypeError):  # typed into a notebook, so only this process can replay it
        return {}
    found: dict[str, str] = {}
    seeded = set()
    for outer in statements:
        for statement in outer.body if isinstance(outer, ast.ClassDef) else [outer]:
            if not isinstance(statement, ast.Assign | ast.AnnAssign | ast.Expr):
                continue
            nodes = list(ast.walk(statement))
            if any(isinstance(node, ast.Lambda) for node in nodes):
                continue  # its calls run later, and are found as a function's are
            # A bare call, such as `random.shuffle(ORDER)`, fills its arguments.
            filled = ast.Load if isinstance(statement, ast.Expr) else ast.Store
            for call in (node for node in nodes if isinstance(node, ast.Call)):
                called = _resolved(call.func, module)
                source, name = source_named(called), getattr(called, "__name__", "")
                if name in _SEEDABLE and (call.args or call.keywords):
                    seeded |= {source} if name == "seed" else set()
                elif source and source not in seeded:
                    names = (n for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is filled)
                    found |= {each.id: source for each in names}
    return found
