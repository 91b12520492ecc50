from tests.access.table import Row


def shop(cast):
    return {"address": "shop", "name": "writer"}


def a_token(cast):
    return {"token_id": cast.owner.post("tokens", role="shop/writer").json()["id"]}


# fmt: off
ROWS = [
    #                                                manager writer tester editor owner outsider boss
    Row("GET", "me",                                "200     200    200    200    200   200      200"),
    Row("GET", "me/work",                           "200     200    200    200    403   403      403"),
    Row("GET", "me/signals",                        "200     200    200    200    403   403      403"),
    Row("GET", "projects",                          "200     200    200    200    200   200      200"),
    Row("POST", "projects",                         "403     403    403    403    201   201      201",
        body={"address": "new"}),
    Row("GET", "projects/<address>",                "200     200    200    200    200   404      200", shop),
    Row("PATCH", "projects/<address>",              "403     403    403    403    200   404      200", shop,
        {"human_contact": "any"}),
    Row("POST", "projects/<address>/roles",         "403     403    403    403    201   404      201", shop,
        {"name": "new"}),
    Row("GET", "projects/<address>/roles/<name>",   "200     200    200    200    200   404      200", shop),
    Row("PATCH", "projects/<address>/roles/<name>", "403     403    403    403    200   404      200", shop,
        {"display_name": "Quill"}),
    Row("GET", "tokens",                            "403     403    403    403    200   200      200"),
    Row("POST", "tokens",                           "403     403    403    403    201   400      201",
        body={"role": "shop/writer"}),
    Row("DELETE", "tokens/<token_id>",              "403     403    403    403    200   404      200", a_token),
    Row("GET", "search",                            "200     200    200    200    200   200      200",
        send=lambda caller, path: caller.get(path, q="shop")),
    Row("GET", "events",                            "403     403    403    403    200   200      200"),
]
