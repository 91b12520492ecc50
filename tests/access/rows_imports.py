from tests.access.table import Row
from tests.imports.files import message, post


def a_book(caller, path):
    return post(caller, "book", {"book.csv": "address,role\nnew,Something new"})


def mailboxes_into_shop(caller, path):
    return post(caller, "mailboxes", {"writer.json": [message()]}, project="shop")


# fmt: off
ROWS = [
    #                       manager writer tester editor owner outsider boss
    Row("POST", "imports", "403     403    403    403    201   201      201", send=a_book),
    Row("POST", "imports", "403     403    403    403    201   400      201", send=mailboxes_into_shop),
]
