from messaging.models import Letter
from tests.access.table import Row


def unread(cast):
    return {"letter_id": cast.manager.send(to="writer")["id"]}


def claimed(cast):
    letter = unread(cast)
    cast.writer.claim()
    return letter


def dead(cast):
    letter = unread(cast)
    Letter.objects.update(status="dead")
    return letter


def held(cast):
    cast.owner.patch("projects/shop", max_hops=1)
    return {"letter_id": cast.manager.send(in_reply_to=cast.writer.send(to="manager")["id"])["id"]}


def from_blog(cast):
    letter = cast.editor.send(to="shop/writer")
    Letter.objects.update(status="dead")
    return {"letter_id": letter["id"]}


def a_copy(cast):
    """The tester's, of a letter that the writer and another project got too."""
    return {"letter_id": int(cast.manager.send(to="writer", cc=["tester", "blog"])["copies"][0][2:])}


def answer_to_a_copy(cast):
    return {"letter_id": cast.tester.send(in_reply_to=a_copy(cast)["letter_id"])["id"]}


def hub(cast):
    cast.owner.patch("projects/shop", topology="hub")
    return {}


def passed_on(cast):
    """From the hub's inbox to the tester's."""
    hub(cast)
    letter = cast.writer.send(to="shop")
    cast.owner.patch("projects/shop", lead="tester")
    return {"letter_id": letter["id"]}


def to_human(cast):
    return {"letter_id": cast.manager.send(to="human")["id"]}


def pending(cast):
    return {"confirmation_id": cast.manager.ask()["id"]}


def approved(cast):
    return {"confirmation_id": cast.owner.decide(cast.manager.ask(), "approve")["id"]}


def reply(parts):
    return {"in_reply_to": parts["letter_id"], "body": "Yes"}


# fmt: off
ROWS = [
    #                                                        manager writer tester editor owner outsider boss
    Row("GET", "letters",                                   "200     200    200    200    200   200      200"),
    Row("POST", "letters",                                  "201     400    201    201    201   400      201",
        body={"to": "shop/writer", "body": "Hello"}),
    Row("POST", "letters",                                  "201     403    403    403    403   403      403",
        body={"to": "shop/writer", "body": "Hello", "from": "shop/manager"}),
    Row("POST", "letters",                                  "201     201    404    404    201   404      201", unread,
        reply),
    Row("GET", "letters/<letter_id>",                       "200     200    404    404    200   404      200", unread),
    Row("GET", "letters/<letter_id>",                       "404     200    404    200    200   200      200",
        from_blog),
    Row("POST", "letters",                                  "201     201    201    201    201   400      201",
        body={"to": "shop/*", "body": "Hello"}),
    Row("POST", "letters",                                  "201     403    403    403    201   400      201", hub,
        {"to": "shop/*", "body": "Hello"}),
    Row("POST", "letters",                                  "201     403    403    400    400   400      201", hub,
        {"to": "blog/*", "cc": ["shop/writer"], "body": "Hello"}),
    Row("GET", "letters/<letter_id>",                       "200     404    200    404    200   404      200", a_copy),
    Row("POST", "letters/<letter_id>/done",                 "403     404    200    404    403   404      403", a_copy),
    Row("GET", "letters/<letter_id>",                       "200     404    200    404    200   404      200",
        answer_to_a_copy),
    Row("GET", "letters/<letter_id>",                       "404     200    200    404    200   404      200",
        passed_on),
    Row("POST", "inbox/claim",                              "200     200    200    200    403   403      403"),
    Row("POST", "inbox/recover",                            "200     200    200    200    403   403      403"),
    Row("POST", "letters/<letter_id>/done",                 "403     200    404    404    403   404      403", claimed),
    Row("POST", "letters/<letter_id>/done",                 "403     404    404    404    200   404      200",
        to_human),
    Row("POST", "letters/<letter_id>/release",              "403     200    404    404    409   404      409", claimed),
    Row("POST", "letters/<letter_id>/release",              "403     404    404    404    200   404      200", held),
    Row("POST", "letters/<letter_id>/drop",                 "403     403    403    403    200   404      200", held),
    Row("POST", "letters/<letter_id>/extend",               "403     200    404    404    403   403      403", claimed),
    Row("POST", "letters/<letter_id>/requeue",              "403     403    403    403    200   404      200", dead),
    Row("POST", "letters/<letter_id>/drop",                 "403     403    403    403    200   404      200", dead),
    Row("POST", "letters/<letter_id>/drop",                 "403     403    403    403    200   403      200",
        from_blog),
    Row("POST", "decisions",                                "403     403    403    403    201   400      201",
        body={"project": "shop", "subject": "We ship on Monday"}),
    Row("GET", "confirmations",                             "200     200    200    200    200   200      200"),
    Row("POST", "confirmations",                            "201     403    403    201    403   403      403",
        body={"subject": "May I?", "body": "Please."}),
    Row("GET", "confirmations/<confirmation_id>",           "200     200    200    404    200   404      200", pending),
    Row("POST", "confirmations/<confirmation_id>/decide",   "403     403    403    403    200   404      200", pending,
        {"decision": "approve"}),
    Row("POST", "confirmations/<confirmation_id>/revoke",   "403     403    403    403    200   404      200", approved,
        {"reason": "Too soon."}),
    Row("POST", "confirmations/<confirmation_id>/withdraw", "200     403    403    404    403   403      403", pending),
]
