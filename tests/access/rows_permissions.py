from tests.access.rows_runner import a_run
from tests.access.table import Row
from tests.runs.permissions import allow, question


def a_standing_permission(cast):
    return {"permission_id": allow(cast.owner, "make", project="shop")["id"]}


# fmt: off
ROWS = [
    #                                            manager writer tester editor owner outsider boss
    Row("POST", "runs/<run_id>/permissions",    "403     200    403    404    403   403      403", a_run, question()),
    Row("GET", "permissions",                   "403     403    403    403    200   200      200"),
    Row("POST", "permissions",                  "403     403    403    403    201   400      201",
        body={"command": "make", "role": "shop/writer"}),
    Row("DELETE", "permissions/<permission_id>", "403    403    403    403    200   404      200",
        a_standing_permission),
]
