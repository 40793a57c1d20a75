from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pac_core.workflow.named_data import check_datasets
from pac_core.workflow.settings import merged

CHECKOUT = Path(__file__).parents[2]
DEFAULTS = yaml.safe_load((CHECKOUT / "config/config.yaml").read_text())
SCHEMA = yaml.safe_load((CHECKOUT / "workflow/schemas/config.schema.yaml").read_text())


def settings(config, prefix=()):
    for key, value in config.items():
        is_section = isinstance(value, dict) and not prefix and key != "datasets"
        yield from settings(value, (key,)) if is_section else [(*prefix, key)]


def test_every_setting_has_a_default_and_is_documented():
    declared = {
        key: part.get("properties")
        for key, part in SCHEMA["properties"].items()
        if key != "pathvars"
    }
    assert set(settings(declared)) == set(settings(DEFAULTS))
    manual = (CHECKOUT / "config/README.md").read_text()
    assert [path for path in settings(DEFAULTS) if f"`{'.'.join(path)}`" not in manual] == []


@given(
    st.sampled_from(list(settings(DEFAULTS))),
    st.sampled_from([-1, "../x y", [[]], {"?": None}, ["1x", -2], -1.5]),
)
def test_an_ill_formed_value_is_refused(path, value):
    for key in reversed(path):
        value = {key: value}
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(merged(DEFAULTS, value), SCHEMA)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sweep": {"seedz": 3}}, "'seedz' was unexpected"),
        ({"ratings": "ml-10k"}, "Unknown data set 'ml-10k'"),
        ({"density": {"datasets": ["clasic3"]}}, "density.datasets: Unknown data set 'clasic3'"),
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
        ({"graphs": {"datasets": ["mine"]}}, "only built-in"),
        ({"accuracy": {"datasets": ["mine"]}, "tables": ["mine"]}, "two names"),
        ({"splits": 6}, "five official splits"),
    ],
)
def test_a_data_set_is_refused_where_it_cannot_serve(changes, message):
    with pytest.raises(ValueError, match=message):
        check_datasets(merged(DEFAULTS, changes | {"datasets": {"mine": {}}}))
