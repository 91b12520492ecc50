"""What a program written against one OpenAPI schema would miss in another."""

_SAME = ("type", "format", "default")
_UPPER_LIMITS = ("maximum", "maxLength", "maxItems")
_LOWER_LIMITS = ("minimum", "minLength", "minItems")


def losses(old, new):
    comparison = _Comparison(old, new)
    return [
        loss
        for path, operations in old["paths"].items()
        for method, operation in operations.items()
        for loss in comparison.operations(operation, new["paths"].get(path, {}).get(method), f"{method} {path}")
    ]


class _Comparison:
    def __init__(self, old, new):
        self.documents = old, new

    def operations(self, old, new, where):
        if new is None:
            yield f"{where} is gone"
            return
        if old["operationId"] != new["operationId"]:
            yield f"{where} has another operationId"
        yield from self.shapes(_parameters(old), _parameters(new), f"{where} parameters", sent=True)
        old_body, new_body = old.get("requestBody", {}), new.get("requestBody", {})
        if new_body.get("required") and not old_body.get("required"):
            yield f"{where} now needs a body"
        yield from self.contents(old_body, new_body, f"{where} body", sent=True)
        for status, response in old["responses"].items():
            if status not in new["responses"]:
                yield f"{where} {status} is gone"
            else:
                yield from self.contents(response, new["responses"][status], f"{where} {status}", sent=False)

    def contents(self, old, new, where, sent):
        for kind, content in old.get("content", {}).items():
            yield from self.shapes(content["schema"], new.get("content", {}).get(kind, {}).get("schema"), where, sent)

    def shapes(self, old, new, where, sent):
        """`sent` is whether the program sends this shape, or receives it."""
        if new is None:
            yield f"{where} is gone"
            return
        old, new = map(_resolved, (old, new), self.documents)
        yield from (f"{where} has another {key}" for key in _SAME if key in old and old[key] != new.get(key))
        if "enum" in new and ("enum" in old or sent):
            yield from (f"{where} has lost {one!r}" for one in old.get("enum", ["any value"]) if one not in new["enum"])
        was, now = set(old.get("required", [])), set(new.get("required", []))
        if sent:
            yield from (f"{where}.{name} is now required" for name in now - was)
            yield from (f"{where} has a lower {k}" for k in _UPPER_LIMITS if k in new and new[k] < old.get(k, 1e99))
            yield from (f"{where} has a higher {k}" for k in _LOWER_LIMITS if k in new and new[k] > old.get(k, -1e99))
            if old.get("nullable") and not new.get("nullable"):
                yield f"{where} no longer takes null"
        else:
            yield from (f"{where}.{name} may now be absent" for name in was - now)
        for name, field in old.get("properties", {}).items():
            yield from self.shapes(field, new.get("properties", {}).get(name), f"{where}.{name}", sent)
        for key in ("items", "additionalProperties"):
            if isinstance(old.get(key), dict):
                yield from self.shapes(old[key], new.get(key), f"{where}[]", sent)
        for choice in old.get("oneOf", []):
            if all(list(self.shapes(choice, other, where, sent)) for other in new.get("oneOf", [new])):
                yield f"{where} has lost the choice {choice}"


def _parameters(operation):
    """As one object, so that they are compared as a body is."""
    named = {f"{one['in']}:{one['name']}": one for one in operation.get("parameters", [])}
    return {
        "properties": {name: one["schema"] for name, one in named.items()},
        "required": [name for name, one in named.items() if one.get("required")],
    }


def _resolved(shape, document):
    if "$ref" in shape:
        return _resolved(document["components"]["schemas"][shape["$ref"].rpartition("/")[2]], document)
    for part in shape.get("allOf", []):
        shape = _resolved(part, document) | shape
    return shape
