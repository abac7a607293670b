import json
import tomllib

import pytest
from jsonschema import Draft7Validator

from loopwalk.documents.convert import ShapeError, structure
from loopwalk.documents.read import read_document
from loopwalk.target.load import bundled_names, load_target
from loopwalk.target.plugins import spec_class_with
from onboarding.driving import DOCS, invoke


def published(kind):
    return json.loads((DOCS / "schemas" / f"{kind}.schema.json").read_text())


def schema_errors(kind, data):
    return [
        f"{error.json_path}: {error.message}" for error in Draft7Validator(published(kind)).iter_errors(data)
    ]


@pytest.mark.parametrize("kind", ["target", "scenario"])
def test_the_published_schema_is_the_models(kind):
    Draft7Validator.check_schema(published(kind))
    current = json.loads(invoke("list", "--schema", kind))
    assert published(kind) == current, f"run: loopwalk list --schema {kind} > docs/schemas/{kind}.schema.json"


@pytest.mark.parametrize("name", bundled_names())
def test_every_bundled_file_fits_its_schema(name):
    target = load_target(name)
    declarations = {document.path for document in target.documents}
    scenarios = {*target.folder.glob("*.toml"), *target.folder.glob("parts/**/*.toml")} - declarations
    assert scenarios
    kinds = dict.fromkeys(declarations, "target") | dict.fromkeys(scenarios, "scenario")
    found = {path.name: schema_errors(kind, read_document(path).data) for path, kind in kinds.items()}
    assert not {name: some for name, some in found.items() if some}


def test_what_init_writes_fits_the_schemas(jar):
    assert schema_errors("target", jar.target) == schema_errors("scenario", {"steps": jar.steps}) == []


@pytest.mark.parametrize(
    "text",
    [
        pytest.param('comand = ["a"]', id="a misspelt key"),
        pytest.param('command = "a"', id="a string for a list"),
        pytest.param("timeout = true", id="a boolean for a number"),
        pytest.param('commands.a.effect = "reads"', id="an unknown effect"),
        pytest.param("commands.a.changed = 1", id="a number for a boolean"),
        pytest.param('engine.runtime = { program = "node" }', id="an incomplete runtime"),
        pytest.param('types.a.spellings = [{ from_ = "a", to = "b" }]', id="a field's Python name"),
        pytest.param("setup = [{ run = [1] }]", id="a number in run"),
    ],
)
def test_the_schema_refuses_what_the_loader_refuses(text):
    with pytest.raises(ShapeError):
        structure(tomllib.loads(text), spec_class_with())
    assert schema_errors("target", tomllib.loads(text))


def test_editors_get_descriptions_and_defaults():
    timeout = published("target")["properties"]["timeout"]
    assert timeout == {"description": "Seconds for one call.", "default": 60.0, "type": "number"}
