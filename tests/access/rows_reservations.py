from tests.access.table import Row
from tests.cast import ok


def held(cast):
    return {"reservation_id": ok(cast.writer.post("reservations", paths=["src"]), 201)["id"]}


# fmt: off
ROWS = [
    #                                                     manager writer tester editor owner outsider boss
    Row("GET", "reservations",                           "200     200    200    200    200   200      200", held),
    Row("POST", "reservations",                          "409     201    409    201    403   403      403", held,
        {"paths": ["src/app.py"]}),
    Row("GET", "reservations/<reservation_id>",          "200     200    200    404    200   404      200", held),
    Row("POST", "reservations/<reservation_id>/release", "200     200    403    404    200   404      200", held),
]
