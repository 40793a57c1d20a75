"""The docstrings against the signatures, and the API page against both."""

import ast
import dataclasses
import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

import pac_core
from pac_core.base.description import Description
from pac_core.bounds.drift import Check
from pac_core.io.storage import OPTIONAL, STORED

PAGE = (Path(__file__).parents[1] / "docs/api.md").read_text()

PUBLIC = {name: getattr(pac_core, name) for name in pac_core.__all__}
PUBLIC |= {"Check": Check, "Description": Description}
CLASSES = {name: kind for name, kind in PUBLIC.items() if inspect.isclass(kind)}
ESTIMATORS = {name: kind for name, kind in CLASSES.items() if hasattr(kind, "fit")}
RECORDS = {name: kind for name, kind in CLASSES.items() if dataclasses.is_dataclass(kind)}


def members(kind):
    """The public methods and properties that pac_core gives a class, overridden ones too."""
    return [
        (name, member.fget if isinstance(member, property) else member, member)
        for owner in kind.__mro__
        if owner.__module__.startswith("pac_core.")
        for name, member in vars(owner).items()
        if name[0] != "_" and (inspect.isfunction(member) or isinstance(member, property))
    ]


MEMBERS = [member for kind in CLASSES.values() for member in members(kind)]
FUNCTIONS = {
    function.__qualname__: function
    for function in [*PUBLIC.values(), *(member for _, _, member in MEMBERS)]
    if inspect.isfunction(function)
}
EVERYTHING = PUBLIC | {function.__qualname__: function for _, function, _ in MEMBERS}


def each(things):
    return pytest.mark.parametrize("thing", things.values(), ids=list(things))


def section(thing, title):
    """The type of each entry in a section of a thing's own docstring. Each needs a meaning."""
    _, *parts = re.split(r"^(\w+)\n-{3,}\n", inspect.cleandoc(thing.__doc__ or ""), flags=re.M)
    text = dict(zip(parts[::2], parts[1::2], strict=True)).get(title, "")
    entries = {}
    for line, meaning in re.findall(r"^(\S.*)(\n +\S)?", text, flags=re.M):
        assert meaning, f"{line!r} has no description."
        name, _, kind = line.partition(" : ")
        entries[name.lstrip("*")] = kind
    return entries


def attributes(kind):
    return set(dir(kind)) | set(section(kind, "Attributes"))


def quoted(text):
    return re.findall(r"`([\w.]+)[^`]*`", text)


def tables(first_heading):
    """From the page's tables with this first heading, each row's names.

    They are those in its first cell, and those in its other cells or the table's headings.
    """
    for table in re.findall(rf"^\| {first_heading} \|.*\n(?:\|.*\n)+", PAGE, flags=re.M):
        headings, _, *rows = table.splitlines()
        for row in rows:
            _, first, rest = row.split("|", 2)
            yield quoted(first), quoted(rest + headings)


@each(EVERYTHING)
def test_everything_public_has_a_summary_of_its_own(thing):
    assert (thing.__doc__ or "").split("\n")[0].endswith(".")
    assert not re.search(r"\b(As (in|for)|those of) (`|scikit)", " ".join(thing.__doc__.split()))


@each(ESTIMATORS | FUNCTIONS)
def test_parameters_are_those_of_the_signature(thing):
    listed, parameters = section(thing, "Parameters"), dict(inspect.signature(thing).parameters)
    parameters.pop("self", None)
    assert list(listed) == list(parameters)
    for name, parameter in parameters.items():
        kind, _, default = listed[name].partition(", default=")
        assert kind, name
        assert (ast.literal_eval(default) if default else parameter.empty) == parameter.default


@each(FUNCTIONS)
def test_what_is_returned_is_described(thing):
    returns = inspect.signature(thing).return_annotation is not None
    assert bool(section(thing, "Returns")) == returns


@each(RECORDS)
def test_a_record_lists_its_fields(thing):
    fields = list(inspect.get_annotations(thing))  # Without those of a base.
    assert list(section(thing, "Attributes")) == fields


@each(ESTIMATORS)
def test_an_estimator_lists_fitted_attributes_that_it_has(thing):
    properties = {name for name, _, member in members(thing) if isinstance(member, property)}
    stored = {*STORED[thing.__name__].split(), OPTIONAL}
    assert properties <= set(section(thing, "Attributes")) <= properties | stored


def test_the_api_page_names_everything_public():
    assert {name for names, _ in tables("Name") for name in names} == set(PUBLIC)


@each(CLASSES)
def test_the_api_page_gives_a_class_its_own_methods_and_attributes(thing):
    listed = {name for names, rest in tables("Name") if thing.__name__ in names for name in rest}
    listed |= set(dir(thing.__base__)) if thing.__base__ in RECORDS.values() else set()
    assert {name for name, _, _ in members(thing)} - listed == set()
    assert listed - attributes(thing) == set()


def test_the_api_page_explains_each_method_of_the_estimators():
    methods = {
        name
        for kind in ESTIMATORS.values()
        for name, _, member in members(kind)
        if inspect.isfunction(member)
    }
    assert {name for names, _ in tables("Method") for name in names} == methods


def test_the_api_page_names_nothing_that_does_not_exist():
    real = {"pac_core", "help", *PUBLIC}.union(*map(attributes, CLASSES.values()))
    for modules, names in tables("Module"):
        for module in map(import_module, modules):
            assert [name for name in names if not hasattr(module, name)] == []
        real |= {*modules, *names}
    assert set(quoted(PAGE)) - real == set()
