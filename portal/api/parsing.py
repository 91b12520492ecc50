"""Reads request bodies."""

import json
import math
from itertools import chain
from typing import IO, Any, NoReturn

from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser

from portal import limits
from portal.errors import Invalid
from portal.text.checks import UNSTORABLE


class OneFormat(BaseContentNegotiation):
    """Each route reads one format and writes one, so `curl -d` works without headers."""

    def select_parser(self, request: Any, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class JsonObjectParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> dict[str, Any]:
        try:
            data = json.loads(stream.read().decode("utf-8-sig"), parse_constant=_refuse_number, parse_float=_finite)
        except RecursionError:
            raise _too_deep() from None
        except ValueError as error:
            raise Invalid(f"The body must be JSON in UTF-8: {error}.") from None
        if not isinstance(data, dict):
            raise Invalid('The body must be a JSON object, such as {"to": "shop", "body": "Hello"}.')
        if len(data) > limits.LIST_ITEMS:
            raise Invalid(f"The body has {len(data):,} fields, and no route takes so many.")
        for name, value in data.items():
            if UNSTORABLE.search(name):
                raise Invalid("A field's name holds a NUL character or a lone surrogate. Remove it.")
            _inspect(name, value)
        return data


def _inspect(field: str, value: Any) -> None:
    """A level at a time, since a call for each of 300,000 items would cost several times their parsing."""
    level = [value]
    for _depth in range(limits.JSON_DEPTH):
        if UNSTORABLE.search("".join([one for one in level if type(one) is str])):
            raise Invalid.field(field, "Remove the NUL character or the lone surrogate.")
        if not (holders := [one for one in level if type(one) is list or type(one) is dict]):
            return
        level = [*chain(*holders), *chain(*[one.values() for one in holders if type(one) is dict])]
    raise _too_deep()


def _too_deep() -> Invalid:
    return Invalid(f"JSON may be nested at most {limits.JSON_DEPTH} deep.")


def _finite(written: str) -> float:
    number = float(written)
    return number if math.isfinite(number) else _refuse_number(written)


def _refuse_number(written: str) -> NoReturn:
    raise ValueError(f"{written[:20]} is not a finite number")
