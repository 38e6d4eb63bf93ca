"""The engine stays readable: its state has owners, and its imports run one way."""

import ast
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

from .home import ROOT

PACKAGE = ROOT / "custom_components" / "windowed_counter"
# Each record of the engine, and the only module that may assign to its fields.
OWNERS = {
    "Counter": "engine.counter",
    "Cycle": "engine.cycles",
    "Cycles": "engine.cycles",
    "Counts": "engine.counts",
    "Episode": "engine.episode",
    "Watch": "engine.watch",
    "Coverage": "engine.coverage",
    "Hearing": "engine.hearing",
}
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): ast.parse(
        path.read_text()
    )
    for path in PACKAGE.rglob("*.py")
}


def imports_of(name):
    """Yield what a module imports. Names within the integration begin with `ours.`."""
    package = f"ours.{name}".rpartition(".")[0]
    for node in ast.walk(MODULES[name]):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield source
            yield from (f"{source}.{each.name}" for each in node.names)


def assigned_in(tree):
    """Yield each attribute that is assigned, and whether it is one of `self`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            yield node, getattr(node.value, "id", None) == "self"


def fields_in(tree):
    """Return the fields of a class, or of all the classes in a module."""
    classes = [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    lines = [line for each in classes for line in each.body]
    declared = {line.target.id for line in lines if isinstance(line, ast.AnnAssign)}
    return declared | {node.attr for node, is_own in assigned_in(tree) if is_own}


@pytest.mark.parametrize(("record", "owner"), OWNERS.items())
def test_only_its_owner_assigns_to_a_record(record, owner):
    (tree,) = (each for each in MODULES[owner].body if vars(each).get("name") == record)
    writers = set()
    for name, module in MODULES.items():
        # Types are not known here, so a module's own fields may have the same names.
        foreign = fields_in(tree) - fields_in(module)
        writers |= {
            f"{name}: {ast.unparse(node)}"
            for node, is_own in assigned_in(module)
            if node.attr in foreign and not is_own
        }
    assert not writers


@pytest.mark.parametrize("package", ["engine", "fleet"])
def test_the_pure_packages_need_only_each_other_and_the_standard_library(package):
    names = [name for name in MODULES if name.startswith(f"{package}.")]
    assert names
    others = {
        each
        for name in names
        for each in imports_of(name)
        if not each.startswith(("ours.engine", f"ours.{package}"))
    }
    assert {each.partition(".")[0] for each in others} <= sys.stdlib_module_names


def test_the_pure_packages_import_in_no_circle():
    graph = {
        f"ours.{name}": set(imports_of(name))
        for name in MODULES
        if name.startswith(("engine.", "fleet."))
    }
    assert "ours.engine.rules" in graph["ours.engine.counter"]
    # This raises an error that names the circle, if there is one.
    TopologicalSorter(graph).prepare()
