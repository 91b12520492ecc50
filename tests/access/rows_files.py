from tests.access.table import Row


def uploaded(cast):
    return {"file_id": cast.manager.upload()["id"]}


def on_a_letter(cast):
    file = uploaded(cast)
    cast.manager.send(to="writer", attachments=[file["file_id"]])
    return file


# fmt: off
ROWS = [
    #                             manager writer tester editor owner outsider boss
    Row("POST", "files",          "201    201    201    201    201   201      201",
        send=lambda caller, path: caller.post_file()),
    Row("GET", "files/<file_id>", "200    404    404    404    404   404      404", uploaded),
    Row("GET", "files/<file_id>", "200    200    404    404    200   404      200", on_a_letter),
]
