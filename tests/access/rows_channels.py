from messaging.models import Notification
from tests.access.table import Row
from tests.cast import ok

# These tests run no worker, so nothing is sent there.
NEW = {"project": "shop", "kind": "webhook", "url": "http://127.0.0.1:9/hook"}


def channel(cast):
    return {"channel_id": ok(cast.owner.post("channels", **NEW), 201)["id"]}


def failing(cast):
    parts = channel(cast)
    cast.manager.ask()
    Notification.objects.update(status="failed")
    return parts


# fmt: off
ROWS = [
    #                                              manager writer tester editor owner outsider boss
    Row("GET", "channels",                         "403    403    403    403    200   200      200"),
    Row("POST", "channels",                        "403    403    403    403    201   400      201", body=NEW),
    Row("GET", "channels/<channel_id>",            "403    403    403    403    200   404      200", channel),
    Row("PATCH", "channels/<channel_id>",          "403    403    403    403    200   404      200", channel,
        {"url": "http://127.0.0.1:9/other"}),
    Row("DELETE", "channels/<channel_id>",         "403    403    403    403    200   404      200", channel),
    Row("GET", "channels/<channel_id>/deliveries", "403    403    403    403    200   404      200", failing),
    Row("POST", "channels/<channel_id>/test",      "403    403    403    403    200   404      200", channel),
    Row("POST", "channels/<channel_id>/retry",     "403    403    403    403    200   404      200", failing),
    Row("POST", "channels/<channel_id>/dismiss",   "403    403    403    403    200   404      200", failing),
]
