"""What programs may rely on, one fact to a line. A release adds lines and never removes one.

UPDATE_SURFACE=1 writes the new lines to surface.txt.
"""

import inspect
import os
from pathlib import Path

import typer
from pydantic import BaseModel

import crossjudge
from crossjudge.cli.app import app
from crossjudge.graphs.registry import BUILT_IN, protocol_named
from crossjudge.service.mcp.tools import TOOLS
from crossjudge.state.config import Config, Overrides, WaiverFile
from tests.support.service import serving

SNAPSHOT = Path(__file__).with_name("surface.txt")


def commands():
    for name, command in typer.main.get_command(app).commands.items():
        for each in command.params:
            flags = each.opts if each.param_type_name == "option" else [each.name.upper()]
            for flag in flags:
                yield f"command {name} {flag}{' required' * each.required}"
    yield from (f"variable CROSSJUDGE_{name.upper()}" for name in Overrides.model_fields)


def python():
    for name in crossjudge.__all__:
        yield f"python {name}"
        if inspect.isfunction(thing := getattr(crossjudge, name)):
            for place, each in enumerate(inspect.signature(thing).parameters.values()):
                position = "" if each.kind == each.KEYWORD_ONLY else f" at {place}"
                required = " required" * (each.default is each.empty)
                yield f"python {name}({each.name}){position}{required}"
        else:
            own = (n for n, member in vars(thing).items() if inspect.isfunction(member))
            yield from (f"python {name}.{n}()" for n in own if not n.startswith("_"))


def kinds(schema):
    """Each type or word that a field can hold. A model goes by its name."""
    if "$ref" in schema:
        return [schema["$ref"].rpartition("/")[2].rpartition("__")[2]]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return [kind for choice in choices for kind in kinds(choice)]
    if words := schema.get("enum") or ([schema["const"]] if "const" in schema else []):
        return list(map(repr, words))
    if isinstance(inner := schema.get("items") or schema.get("additionalProperties"), dict):
        return [f"{schema['type']} of {kind}" for kind in kinds(inner)]
    return [schema.get("type", "any")]


def fields(prefix, schemas):
    for model, schema in schemas.items():
        for name, field in schema.get("properties", {}).items():
            for kind in kinds(field):
                yield f"{prefix} {model.rpartition('__')[2]}.{name}: {kind}"


def models(prefix, *classes, mode):
    for model in classes:
        schema = model.model_json_schema(mode=mode)
        yield from fields(prefix, {model.__name__: schema, **schema.get("$defs", {})})


def formats():
    exported = (getattr(crossjudge, name) for name in crossjudge.__all__)
    results = [each for each in exported if inspect.isclass(each) and issubclass(each, BaseModel)]
    yield from models("json", *results, mode="serialization")
    yield from models("config", Config, WaiverFile, mode="validation")
    for name, call in TOOLS.items():
        yield from (f"mcp {name}({argument})" for argument in call.model_fields)
    for name in BUILT_IN:
        yield from (f"stage {name} {stage}" for stage in protocol_named(name).stages)


def routes(description):
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            yield f"route {method.upper()} {path}"
            for each in operation.get("parameters", ()):
                yield f"route {method.upper()} {path} {each['in']} {each['name']}"
    yield from fields("http", description["components"]["schemas"])


def test_the_public_surface_only_grows(bench):
    bench.pair()
    bench.arguments("serve")
    with serving(bench.config, bench.ledger) as service:
        current = {*commands(), *python(), *formats(), *routes(service.get("/openapi.json"))}
    promised = set(SNAPSHOT.read_text().splitlines())
    assert sorted(promised - current) == [], "These were promised, and are gone."
    if os.environ.get("UPDATE_SURFACE"):
        SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(current)))
    else:
        assert sorted(current - promised) == [], "These are new: run with UPDATE_SURFACE=1."
