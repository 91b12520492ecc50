from tests.access.table import Row

NOTE = {"type": "stable_fact", "text": "Prices are in euros", "project": "shop"}
CONTRACT = {"types": {"findings": "learning_candidates"}, "project": "shop"}
DISTILLED = {"text": "Check the prices", "signals": ["generalises", "affects_judgement"]}


def written(caller, type_, **more):
    return {"memory_id": caller.post("memory", type=type_, text="Prices are in euros", **more).json()["id"]}


def candidate(cast):
    return written(cast.writer, "explicit_correction")


def fact(cast):
    return written(cast.writer, "stable_fact")


def own_fact(cast):
    return written(cast.writer, "stable_fact", scope="role")


def lesson(cast):
    return written(cast.owner, "domain_lesson")


def global_lesson(cast):
    return written(cast.boss, "domain_lesson", scope="global")


def retired(cast):
    ids = fact(cast)
    cast.owner.do(f"memory/{ids['memory_id']}/retire")
    return ids


def discarded(cast):
    ids = candidate(cast)
    cast.owner.do(f"memory/candidates/{ids['memory_id']}/discard")
    return ids


def conflict(cast):
    rule, other = (written(cast.owner, type_, key="prices") for type_ in ("workflow_rule", "project_fact"))
    return rule | {"other": other["memory_id"]}


def skill(cast):
    cast.writer.request("PUT", "skills/review", CONTRACT)
    return {"name": "review"}


# fmt: off
ROWS = [
    #                                                      manager writer tester editor owner outsider boss
    Row("GET", "briefing",                                "200     200    200    200    400   400      400"),
    Row("GET", "memory",                                  "200     200    200    200    200   200      200"),
    Row("GET", "memory/recall",                           "200     200    200    200    200   200      200",
        send=lambda caller, path: caller.get(path, q="prices")),
    Row("POST", "memory",                                 "201     201    201    403    201   400      201",
        body=NOTE | {"scope": "project"}),
    Row("POST", "memory",                                 "201     201    201    403    403   400      201",
        body=NOTE | {"scope": "global"}),
    Row("POST", "memory",                                 "403     201    403    403    201   400      201",
        body=NOTE | {"role": "shop/writer"}),
    Row("POST", "memory/route",                           "200     200    200    403    200   400      200", body=NOTE),
    Row("POST", "memory/import",                          "200     200    200    403    200   400      200",
        body={"items": [{"text": "Prices are in euros"}], "project": "shop"}),
    Row("GET", "memory/<memory_id>",                      "200     200    200    404    200   404      200", fact),
    Row("GET", "memory/<memory_id>",                      "404     200    404    404    200   404      200", own_fact),
    Row("GET", "memory/<memory_id>",                      "200     200    200    200    200   200      200",
        global_lesson),
    Row("POST", "memory/<memory_id>/promote",             "403     403    403    403    403   403      200",
        global_lesson, DISTILLED | {"to": "tool_rules"}),
    Row("POST", "memory/<memory_id>/promote",             "403     403    403    403    200   404      200",
        lesson, DISTILLED | {"to": "tool_rules"}),
    Row("POST", "memory/<memory_id>/retire",              "403     403    403    403    403   403      200",
        global_lesson),
    Row("POST", "memory/<memory_id>/retire",              "403     403    403    403    200   404      200", fact),
    Row("POST", "memory/<memory_id>/replace",             "403     403    403    403    200   404      200",
        fact, {"text": "Prices are in pounds"}),
    Row("POST", "memory/<memory_id>/replace",             "403     403    403    403    403   403      200",
        global_lesson, {"text": "Prices are in pounds"}),
    Row("POST", "memory/<memory_id>/restore",             "403     403    403    403    200   404      200", retired),
    Row("POST", "memory/<memory_id>/erase",               "403     403    403    403    200   404      200", fact),
    Row("POST", "memory/<memory_id>/erase",               "403     403    403    403    403   403      200",
        global_lesson),
    Row("POST", "memory/<memory_id>/settle",              "403     403    403    403    200   404      200",
        conflict, lambda ids: {"other": ids["other"]}),
    Row("GET", "memory/conflicts",                        "403     403    403    403    200   200      200"),
    Row("POST", "memory/candidates/<memory_id>/restore",  "403     403    403    403    200   404      200", discarded),
    Row("GET", "memory/candidates",                       "200     200    200    200    200   200      200"),
    Row("GET", "memory/candidates/<memory_id>",           "200     200    200    404    200   404      200", candidate),
    Row("POST", "memory/candidates/<memory_id>/evidence", "200     200    200    404    200   404      200",
        candidate, {"text": "Seen again"}),
    Row("POST", "memory/candidates/<memory_id>/promote",  "403     403    403    403    200   404      200",
        candidate, DISTILLED),
    Row("POST", "memory/candidates/<memory_id>/keep",     "403     403    403    403    200   404      200", candidate),
    Row("POST", "memory/candidates/<memory_id>/discard",  "403     403    403    403    200   404      200", candidate),
    Row("GET", "skills",                                  "200     200    200    200    200   200      200"),
    Row("GET", "skills/<name>",                           "200     200    200    404    200   404      400", skill),
    Row("PUT", "skills/<name>",                           "200     200    200    403    200   400      200",
        skill, CONTRACT),
    Row("POST", "skills/<name>/check",                    "200     200    200    403    200   400      200",
        skill, CONTRACT),
]
