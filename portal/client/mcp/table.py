"""How tools are declared. The portal's own tools are one `Dialect`, and each other tool's is another."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from enum import Enum
from itertools import islice
from pkgutil import resolve_name
from typing import Any, Literal

from portal import limits
from portal.client.errors import Refused
from portal.client.rest import Json

# Served at /mcp/<name> and by `portal mcp --dialect <name>`. The first is also /mcp itself.
DIALECTS = {
    "portal": "portal.client.mcp.tools:PORTAL",
    "mappa": "portal.client.dialects.mappa.tools:MAPPA",
    "etunel": "portal.client.dialects.etunel.tools:ETUNEL",
}
DEFAULT_WAIT = 25
# Gemini CLI adds this to every tool for its own scheduling, and forwards it.
_PROGRAMS_OWN = ("wait_for_previous",)
_UNKNOWN_NAMED = 10


def _is_filler(value: Any) -> bool:
    """What programs put in an argument that they do not use."""
    return value is None or value in ("", []) or (isinstance(value, list) and all(item in (None, "") for item in value))


class Effect(Enum):
    """Clients retry by themselves on the read-only and idempotent hints, so each must be true."""

    READS = {"readOnlyHint": True}
    REPEATABLE = {"destructiveHint": False, "idempotentHint": True}
    ADDS = {"destructiveHint": False}
    CHANGES = {"destructiveHint": True}


@dataclass(frozen=True)
class Arg:
    """An array holds strings, and the API checks `objects`. A string also takes a number, as a ref often is."""

    type: Literal["string", "integer", "number", "boolean", "array", "objects"] = "string"
    description: str = ""
    required: bool = False
    choices: Sequence[str] = ()
    default: Any = None
    # Larger numbers count as this one.
    most: int | None = None
    # For a string: the API takes a list of them as well.
    or_list: bool = False
    # The values of the tool's `action` that take this argument, if not all do.
    actions: Sequence[str] = ()
    # For objects: the usual ones of their properties.
    properties: Mapping[str, "Arg"] = field(default_factory=dict)

    def schema(self) -> Json:
        if self.type == "objects":
            # Some models' APIs refuse an object that lists no property.
            names = {name: arg.schema() for name, arg in self.properties.items()}
            return {"type": "array", "description": self.description, "items": {"type": "object", "properties": names}}
        parts = {
            "type": self.type,
            "description": self.description,
            "enum": None if self.type == "array" else list(self.choices),
            "items": {"type": "string"} if self.type == "array" else None,
        }
        return {name: part for name, part in parts.items() if part}

    def read(self, value: Any) -> Any:
        """Models often quote a number, a boolean or a list. Anything else of the wrong type is a ValueError."""
        if isinstance(value, str) and self.type != "string":
            value = self._unquote(value.strip())
        match self.type, value:
            case _, list() if len(value) > limits.LIST_ITEMS:
                raise ValueError(f"This has {len(value):,} items, which is more than any tool takes.")
            case "string", list() if self.or_list:
                return Arg("array").read(value)
            case "boolean", bool():
                return value
            case "string", str() | int() | float() if not isinstance(value, bool):
                if self.choices and value not in self.choices:
                    raise ValueError(f"Use one of: {', '.join(self.choices)}.")
                return str(value)
            case "integer" | "number", int() | float() if type(value) is not bool and abs(value) <= limits.ID:
                if self.type == "number" or value == int(value):
                    return min(int(value) if self.type == "integer" else value, self.most or limits.ID)
            case "array", list() if all(item is None or type(item) in (str, int) for item in value):
                return [Arg(choices=self.choices).read(item) for item in value if not _is_filler(item)]
            case "objects", list() if all(isinstance(item, dict) for item in value):
                return [{name: one for name, one in item.items() if not _is_filler(one)} for item in value]
            case "array", str() | int():
                return self.read([value])
        kind = {"integer": "a whole number", "boolean": "true or false", "array": "a list of strings"}
        kind["objects"] = "a list of objects"
        raise ValueError(f"This must be {kind.get(self.type, f'a {self.type}')}.")

    def _unquote(self, text: str) -> Any:
        if self.type != "array" or text.startswith("["):
            with suppress(ValueError, RecursionError):
                return json.loads(text.lower() if self.type == "boolean" else text)
        return text


WAIT = Arg(
    "number",
    f"0-{limits.WAIT_SECONDS} s, default {DEFAULT_WAIT}",
    default=DEFAULT_WAIT,
    most=limits.WAIT_SECONDS,
)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    effect: Effect
    # Called as `await run(api, **arguments)`. An argument that was left out and has no default is not passed.
    run: Callable[..., Awaitable[Json]]
    args: Mapping[str, Arg] = field(default_factory=dict)
    # Given `GET /me`, whether this caller is offered the tool. None offers it to all.
    offered: Callable[[Json], bool] | None = None
    # Arguments that name paths on the agent's machine. They are listed over stdio only.
    local: Sequence[str] = ()

    def listing(self, *, local: bool) -> Json:
        args = {name: arg for name, arg in self.args.items() if local or name not in self.local}
        schema: Json = {"type": "object", "properties": {name: arg.schema() for name, arg in args.items()}}
        if required := [name for name, arg in args.items() if arg.required]:
            schema["required"] = required
        # Left out, it counts as true, and Codex then asks before each call. The portal is a closed world.
        hints = self.effect.value | {"openWorldHint": False}
        return {"name": self.name, "description": self.description, "inputSchema": schema, "annotations": hints}

    def read(self, given: Mapping[str, Any]) -> Json:
        """The arguments for `run`. The SDK checks none of this."""
        if len(given) > limits.LIST_ITEMS:
            raise Refused("invalid", f"This has {len(given):,} arguments. {self.name} takes: {', '.join(self.args)}.")
        given = {name: value for name, value in given.items() if name not in _PROGRAMS_OWN and not _is_filler(value)}
        unknown = islice((name for name in given if name not in self.args), _UNKNOWN_NAMED)
        problems = {name[: limits.NAME_CHARS]: self._unknown(name) for name in unknown}
        arguments = {}
        for name, arg in self.args.items():
            value = given.get(name, arg.default)
            try:
                # A quoted list may turn out to be empty.
                if value is not None and not _is_filler(value := arg.read(value)):
                    arguments[name] = value
                elif arg.required:
                    problems[name] = "This is required."
            except ValueError as error:
                problems[name] = str(error)
        if action := arguments.get("action"):
            for name in arguments:
                if (takers := self.args[name].actions) and action not in takers:
                    problems[name] = f"This goes with the action {' or '.join(takers)}, not with {action}."
        if problems:
            detail = " ".join(f"{name}: {problem}" for name, problem in problems.items())
            raise Refused("invalid", detail, extra={"fields": {name: [text] for name, text in problems.items()}})
        return arguments

    def _unknown(self, name: str) -> str:
        near = get_close_matches(name[: limits.NAME_CHARS], self.args, n=1)
        advice = f"Did you mean `{near[0]}`?" if near else f"{self.name} takes: {', '.join(self.args) or 'nothing'}."
        return f"There is no such argument. {advice}"


@dataclass(frozen=True)
class Dialect:
    name: str
    instructions: str
    tools: Sequence[Tool]
    # How to read on where a long result is cut. It may use {ref}, {field} and {offset}.
    read_on: str = "`portal show '{ref}'` prints it whole"
    # Whether to refuse a call of a tool that was not offered. False leaves that to the API, and saves a request.
    checks_offer: bool = True


def load(name: str) -> Dialect:
    dialect: Dialect = resolve_name(DIALECTS[name])
    return dialect
