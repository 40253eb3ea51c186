"""The names that `arena` exports."""

import ast
import inspect
from importlib import import_module
from pathlib import Path

import arena


def test_type_checkers_see_the_names_that_load():
    declared = {
        alias.name: node.module
        for node in ast.walk(ast.parse(Path(arena.__file__).read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("arena.")
        for alias in node.names
    }
    assert sorted(declared) == arena.__all__
    for name, module in declared.items():
        assert getattr(arena, name) is getattr(import_module(module), name)


def test_each_function_documents_its_arguments_and_result():
    functions = [each for name in arena.__all__ if inspect.isfunction(each := getattr(arena, name))]
    assert len(functions) > 20
    bare = [
        each.__name__
        for each in functions
        if not all(section in (each.__doc__ or "") for section in ("Args:", "Returns:"))
    ]
    assert bare == []
