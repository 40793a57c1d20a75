from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pac_core.data.catalog import KINDS, TITLES
from pac_core.workflow.experiment import find_experiments
from pac_core.workflow.named_data import NamedData
from pac_core.workflow.settings import complete

CHECKOUT = Path(__file__).parents[2]
DEFAULTS = yaml.safe_load((CHECKOUT / "config/config.yaml").read_text())
SCHEMA = yaml.safe_load((CHECKOUT / "workflow/schemas/config.schema.yaml").read_text())
SECTIONS = {name: found.settings for name, found in find_experiments([], {}, Path()).items()}


def checked(changes):
    data = NamedData.of(complete(changes, DEFAULTS, SCHEMA, SECTIONS), SECTIONS)
    data.check()
    return data


def settings(config):
    for key, value in config.items():
        is_section = key == "sweep" or key in SECTIONS
        yield from ((key, inner) for inner in value) if is_section else [(key,)]


def test_every_setting_has_a_default_and_is_documented():
    declared = {key: part.get("properties") for key, part in SCHEMA["properties"].items()}
    assert set(settings(declared)) == {*settings(DEFAULTS), ("pathvars",)}
    manual = (CHECKOUT / "config/README.md").read_text()
    assert [path for path in settings(DEFAULTS) if f"`{'.'.join(path)}`" not in manual] == []


def test_the_demo_needs_no_download():
    names = checked(yaml.safe_load((CHECKOUT / "config/demo.yaml").read_text())).names()
    assert [name for name in names if not name.startswith("generated-")] == []
    assert set(KINDS) == set(TITLES)


@given(
    st.sampled_from(list(settings(DEFAULTS | SECTIONS))),
    st.sampled_from([-1, "../x y", [[]], {"?": None}, ["1x", -2], -1.5]),
)
def test_an_ill_formed_value_is_refused(path, value):
    for key in reversed(path):
        value = {key: value}
    with pytest.raises(ValueError, match=f"config, {path[0]}"):
        checked(value)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sweep": {"seedz": 3}}, "'seedz' was unexpected"),
        ({"experiments": ["rng"]}, "Unknown experiments"),
    ],
)
def test_a_misspelling_is_named(project, changes, message):
    output = project.run("--dry-run", fails=True, **changes)
    assert message in output
    assert "Traceback" not in output


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"graphs": {"datasets": ["classic3"]}}, "'classic3' is of the kind 'counts'"),
        ({"ratings": "cmc"}, "ratings takes data of the kind 'ratings'"),
        ({"factorisation": {"ratings": "mine"}}, "'ratings with attributes'"),
        ({"accuracy": {"datasets": ["mine"]}, "tables": ["mine"]}, "two names"),
        ({"ratings": "mine", "mine": {"kind": "graph"}}, "'mine' is of the kind 'graph'"),
        ({"ratings": "mine"}, "need a `target`"),
        ({"tables": ["mine"], "mine": {"absent": "zero"}}, "take no `absent`"),
        ({"tables": ["mine"], "mine": {"split": "time"}}, "name a column under `time`"),
        ({"ratings": "ml-10k"}, "Unknown data set 'ml-10k'"),
        ({"density": {"datasets": ["clasic3"]}}, "density.datasets: Unknown data set 'clasic3'"),
        ({"splits": 6}, "five official splits"),
    ],
)
def test_a_data_set_is_refused_where_it_cannot_serve(changes, message):
    mine = {"path": "mine.csv"} | changes.pop("mine", {})
    with pytest.raises(ValueError, match=message):
        checked(changes | {"datasets": {"mine": mine}})
