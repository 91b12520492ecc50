from tests.access.table import Row
from tests.runs.desk import start


def a_run(cast):
    cast.manager.send(to="writer")
    return {"run_id": start(cast.writer).id}


# fmt: off
ROWS = [
    #                                      manager writer tester editor owner outsider boss
    Row("GET", "runs",                    "200     200    200    200    200   200      200"),
    Row("POST", "runs/start",             "200     200    200    200    403   403      403",
        body={"runner": "one", "program": "script"}),
    Row("GET", "runs/<run_id>",           "200     200    200    404    200   404      200", a_run),
    Row("POST", "runs/<run_id>/stop",     "403     403    403    403    200   404      200", a_run),
    Row("POST", "runs/<run_id>/heartbeat", "403    200    403    404    403   403      403", a_run),
    Row("POST", "runs/<run_id>/end",      "403     200    403    404    403   403      403", a_run,
        {"outcome": "clean"}),
    Row("POST", "runs/<run_id>/transcript", "403   200    403    404    403   403      403", a_run,
        {"entries": [{"number": 1, "kind": "message", "text": "Hello"}]}),
    Row("GET", "runs/<run_id>/transcript", "403    403    403    403    200   404      200", a_run),
]
