"""Command classes whose `--help` shows plain placeholders instead of Python types."""

from typing import Any

from typer.core import TyperCommand, TyperGroup


def _without_types(params: list[Any]) -> list[Any]:
    for param in params:
        if param.param_type_name == "argument" or param.is_flag:
            # Typer would show <list[Path]>, or <bool> as if a flag took a value.
            param.display_type_rich = lambda ctx: None
    return params


class Command(TyperCommand):
    """A command whose flags and arguments are shown with no type."""

    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))


class Group(TyperGroup):
    """A group of commands whose flags and arguments are shown with no type."""

    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))
