"""The table of audit verbs, held to the source."""

import ast

from devtools.servers.portal import SOURCE_ROOT
from governance.models import Status
from messaging.models import ConfirmationStatus
from portal.admin import registry
from portal.verbs import SETBACKS, WORDING

# Where the verb is the status that an object ends in.
ENDINGS = {
    "messaging/services/confirmations.py": set(ConfirmationStatus.values) - {"pending"},
    "governance/services/store.py": {Status.PROMOTED, Status.DISCARDED, Status.RETIRED, Status.SUPERSEDED},
}


def service_nodes():
    for app in ("portal", "messaging", "tasks", "governance"):
        for path in SOURCE_ROOT.glob(f"{app}/**/*.py"):
            text = path.read_text()
            if "services" in path.parts or path.stem == "audit" or "audit.record" in text:
                yield from ((str(path.relative_to(SOURCE_ROOT)), node) for node in ast.walk(ast.parse(text)))


def values_of(node, path):
    match node:
        case ast.Constant(value=verb):
            return {verb}
        case ast.IfExp(body=one, orelse=other):
            return values_of(one, path) | values_of(other, path)
        case ast.Name(id="verb"):
            return set()
    assert ast.unparse(node) == "status.value", f"{path}: write the verb out, and not as {ast.unparse(node)}"
    return ENDINGS[path]


def verbs_in_the_source():
    """All that is passed for a parameter named `verb`, by keyword, by position or by default."""
    nodes, places, found = list(service_nodes()), {}, set()
    for path, node in nodes:
        if isinstance(node, ast.FunctionDef):
            names = [argument.arg for argument in node.args.args]
            defaults = dict(zip((one.arg for one in node.args.kwonlyargs), node.args.kw_defaults, strict=True))
            if "verb" in names:
                places[node.name] = names.index("verb")
            elif "verb" in defaults:
                places[node.name] = None
                found |= values_of(defaults["verb"], path) if defaults["verb"] else set()
    for path, node in nodes:
        if isinstance(node, ast.Call) and (name := ast.unparse(node.func).rpartition(".")[2]) in places:
            given = [keyword.value for keyword in node.keywords if keyword.arg == "verb"]
            given += [] if places[name] is None else node.args[places[name] : places[name] + 1]
            found = found.union(*(values_of(one, path) for one in given))
    return found


def test_every_verb_that_is_recorded_has_its_wording_and_no_other_has():
    assert verbs_in_the_source() == set(WORDING)


def test_activity_counts_only_verbs_that_exist():
    assert {*SETBACKS, *(verb for wait in registry.waits for verb in wait.begins + wait.ends)} <= set(WORDING)
