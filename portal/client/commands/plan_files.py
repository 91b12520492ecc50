"""The file that `portal task plan` reads."""

import json
from typing import IO, Any

from portal import limits
from portal.client.errors import Refused
from portal.client.rest import Json
from portal.text.decoding import NotText, text_of


def read(source: IO[bytes]) -> Json:
    content = source.read(limits.REQUEST_BYTES + 1)
    if len(content) > limits.REQUEST_BYTES:
        raise Refused("too_large", "A plan may be at most 1 MiB. Send it in parts.")
    try:
        plan = json.loads(text_of(content), object_pairs_hook=_each_name_once, parse_constant=_no_constant)
    except NotText as error:
        raise Refused("invalid", f"Line {error.line} of the plan is not UTF-8. Save it as UTF-8.") from None
    except ValueError as error:
        raise Refused("invalid", f"The plan is not valid JSON: {error}.") from None
    except RecursionError:
        raise Refused("invalid", "The plan is nested too deeply.") from None
    if not isinstance(plan, list | dict):
        raise Refused("invalid", 'A plan looks like {"parent": 7, "tasks": [{"title": "Add the route"}]}.')
    return {"tasks": plan} if isinstance(plan, list) else plan


def _each_name_once(pairs: list[tuple[str, Any]]) -> Json:
    """`json` would keep the last and silently drop the rest, such as a first `depends_on`."""
    found: Json = {}
    for name, value in pairs:
        if name in found:
            raise ValueError(f"one object has `{name[: limits.NAME_CHARS]}` twice")
        found[name] = value
    return found


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not a value")
