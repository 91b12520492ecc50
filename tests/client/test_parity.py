"""Holds every command and MCP tool to the OpenAPI schema. differences.py lists what differs on purpose."""

import click
import pytest
from drf_spectacular.generators import SchemaGenerator

from portal.client.cli import main
from portal.client.mcp.tools import PORTAL
from tests.client import differences
from tests.client.differences import Face

pytestmark = pytest.mark.sqlite


@pytest.fixture(scope="module")
def operations():
    """Who may call each operation, and the schema of each of its fields."""
    schema, found = SchemaGenerator().get_schema(public=True), {}
    for operation in (one for methods in schema["paths"].values() for one in methods.values()):
        fields = {one["name"]: one["schema"] for one in operation.get("parameters", []) if one["in"] == "query"}
        for content in operation.get("requestBody", {}).get("content", {}).values():
            fields |= schema["components"]["schemas"][content["schema"]["$ref"].rpartition("/")[2]]["properties"]
        found[operation["operationId"]] = {"caller": operation["x-caller"], "fields": fields}
    return found


def commands(group=main, before=""):
    """Each command's words, with its face and the choices of each parameter."""
    for name in group.list_commands(click.Context(group)):
        command, words = group.get_command(click.Context(group), name), f"{before} {name}".strip()
        if words in differences.OTHER_COMMANDS:
            continue
        if isinstance(command, click.Group):
            yield from commands(command, words)
        else:
            face = differences.COMMANDS.get(words, Face(f"{name}_task") if before == "task" else None)
            assert face, f"Name the operations behind `portal {words}` in differences.py."
            yield (
                words,
                face,
                {one.name: getattr(one.type, "choices", ()) for one in command.params if one.expose_value},
            )


def tools():
    for tool in PORTAL.tools:
        face = differences.TOOLS[tool.name]
        if tool.name == "update_task":
            face = face._replace(operations=" ".join(f"{action}_task" for action in tool.args["action"].choices))
        yield tool.name, face, {name: arg.choices for name, arg in tool.args.items()}


def drift(face, arguments, operations):
    fields = {name: shape for one in face.operations.split() for name, shape in operations[one]["fields"].items()}
    lacks, adds, offered = set(face.lacks.split()), set(face.adds.split()), arguments.keys() - {"ref"}
    found = {
        "missing": fields.keys() - offered - lacks,
        "no such field": offered - fields.keys() - adds,
        "listed as a difference, but is none": (lacks - (fields.keys() - offered)) | (adds - (offered - fields.keys())),
        "other choices": {
            name
            for name in offered & fields.keys()
            if arguments[name] and "enum" in fields[name] and set(arguments[name]) != set(fields[name]["enum"])
        },
    }
    return {kind: sorted(names) for kind, names in found.items() if names}


def reached_by(faces):
    return {operation for _name, face, _arguments in faces for operation in face.operations.split()}


@pytest.mark.parametrize("faces", [commands, tools])
def test_each_takes_the_fields_of_its_operations(operations, faces):
    assert {name: found for name, face, given in faces() if (found := drift(face, given, operations))} == {}


def test_each_action_of_update_task_takes_the_fields_of_its_own_operation(operations):
    [tool] = [tool for tool in PORTAL.tools if tool.name == "update_task"]
    face = differences.TOOLS[tool.name]
    for action in tool.args["action"].choices:
        taken = {name for name, arg in tool.args.items() if not arg.actions or action in arg.actions}
        fields = operations[f"{action}_task"]["fields"].keys()
        assert taken - {"ref", *face.adds.split()} == fields - set(face.lacks.split()), action


def test_each_operation_of_an_agents_is_in_reach(operations):
    of_agents = {name for name, operation in operations.items() if operation["caller"] != "person"}

    assert of_agents - reached_by(commands()) == set(differences.ONLY_IN_REST)
    assert of_agents - reached_by(tools()) == {*differences.ONLY_IN_REST, *differences.NOT_IN_MCP}


@pytest.mark.parametrize("faces", [commands, tools])
def test_taking_out_any_field_is_noticed(operations, faces):
    for name, face, given in faces():
        for field in given.keys() - {"ref"}:
            without = {other: choices for other, choices in given.items() if other != field}
            assert [field] in drift(face, without, operations).values(), (name, field)
