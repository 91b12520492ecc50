from tests.access.table import Row
from tests.cast import ok

NIGHTLY = {"project": "shop", "cron": "0 3 * * *", "task": {"title": "Back up"}}


def made(cast):
    return {"schedule_id": ok(cast.owner.post("schedules", **NIGHTLY), 201)["id"]}


# fmt: off
ROWS = [
    #                                         manager writer tester editor owner outsider boss
    Row("GET", "schedules",                  "403     403    403    403    200   200      200", made),
    Row("POST", "schedules",                 "403     403    403    403    201   400      201", body=NIGHTLY),
    Row("GET", "schedules/<schedule_id>",    "403     403    403    403    200   404      200", made),
    Row("PATCH", "schedules/<schedule_id>",  "403     403    403    403    200   404      200", made, {"paused": True}),
    Row("DELETE", "schedules/<schedule_id>", "403     403    403    403    200   404      200", made),
]
