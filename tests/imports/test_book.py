import csv
import struct
import tracemalloc
from contextlib import suppress
from datetime import date
from io import StringIO
from zipfile import ZIP_BZIP2

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from portal import limits
from portal.errors import Refusal
from portal.imports.book import read_book
from portal.imports.kinds import Source
from portal.models import Event, Project
from tests.cast import ok, refused
from tests.imports.files import post, workbook, zipped

pytestmark = pytest.mark.slow

HEADER = ["address", "qualified", "role"]
ROWS = [[".workshop", "acme/workshop", "Tools, and more"], ["notes.js", "", "Заметки"], ["магазин", "acme/shop", ""]]
CLEAN = 'address,qualified,role\n.workshop,acme/workshop,"Tools, and more"\nnotes.js,,Заметки\nмагазин,acme/shop,\n'
SEMICOLONS = CLEAN.replace(",", ";").replace("Tools;", "Tools,").replace('"', "")
PAGE = """# Who is who

Write to a folder | never to a repository.

| server | address |
|---|---|
| db | 10.0.0.1 |

```
| address | role |
|---|---|
| example | Not real |
```

| Адрес (папка) | `qualified`     | **Роль**        |
|:--------------|:---------------:|-----------------|
| `.workshop`   | `acme/workshop` | Tools, and more |

| **`notes.js`** | —              | Заметки         |
|               |                 |                 |

## Others

адрес | qualified | роль
--- | --- | ---
[магазин/](../магазин) | acme/shop |

<!--
| old | acme/old | Gone |
-->
That is all.
"""


def book_of(person):
    return [[one["address"], one["qualified"], one["description"]] for one in reversed(person.list("projects"))]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("book.csv", CLEAN),
        ("book.csv", SEMICOLONS),
        ("book.csv", "sep=;\n" + SEMICOLONS.replace("\n", ";;\r\n")),
        ("book.csv", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("book.csv", CLEAN.replace("\n", "\r")),
        ("book.txt", SEMICOLONS.replace(";", "\t").encode("utf-16")),
        ("book.csv", "Address book, March\n\n" + CLEAN),
        ("book.csv", "Address\n" + CLEAN),
        ("book.csv", CLEAN.replace("\n", "\n\n,,\n") + "# the end\n"),
        ("book.csv", CLEAN.replace("address,qualified,role", " ADDRESS , Qualified , Description ")),
        ("book.csv", CLEAN + CLEAN),
        ("README.md", PAGE),
        ("README", PAGE.replace("\n", "\r\n")),
        ("book.xlsx", workbook([["Notes"]], [["Our projects"], [], [None, *HEADER], *([None, *row] for row in ROWS)])),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_a_book_as_people_save_it_imports_like_a_clean_one(owner, name, content):
    report = ok(post(owner, "book", {name: content}), 201)

    assert book_of(owner) == ROWS
    assert (report["created"], report["notes"]) == (3, [])


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("b.csv", CLEAN + "human,,Poses\n", "line 5: address: “human” and “system” are reserved"),
        ("b.csv", CLEAN + ",acme/x,Lost\n", "line 5: This row has no address"),
        ("b.csv", CLEAN + "x,acme/x,One, two\n", "line 5: “two” is under no header"),
        ("b.csv", CLEAN + 'x,,"Open\ny,,Swallowed\n', "opens on line 5 is never closed"),
        ("b.csv", CLEAN + "NOTES.JS,,Other\n", "line 5: “NOTES.JS” is also on line 3"),
        ("b.csv", CLEAN + "Total: 3\n", "line 5: “Total: 3” stands alone"),
        ("b.csv", CLEAN.encode("cp1251"), "Line 3 is not UTF-8"),
        ("b.csv", "address,role,Role\nx,a,b", "line 1: Two columns are called “Role”"),
        ("b.csv", "name,purpose\nx,y", "under the header “address, qualified, role”"),
        ("b.md", "|address|role|\n|-|-|\n|x|a | b|", "line 3: “b” is under no header"),
        ("b.md", "|address|role|\n|-|-|\n|x|a\nwrapped\n|y|b|", "line 5: Text above this row cuts it off"),
        ("b.xlsx", workbook([HEADER, [date(2026, 3, 1), "", "x"]]), "row 2: address: The spreadsheet holds a date"),
        ("b.xlsx", zipped({"a.txt": "x"}), "cannot be read as an .xlsx workbook"),
        ("b.zip", zipped({"box/dev.json": "[]"}), "import them as mailboxes"),
        ("b.docx", zipped({"[Content_Types].xml": "x"}), "another kind of document"),
        ("b.xlsx", zipped({"xl/workbook.xml": "x"}), "It is damaged"),
        ("b.xlsx", workbook([HEADER])[:900], "is damaged"),
        ("b.xls", b"\xd0\xcf\x11\xe0...", "Save it as a plain .xlsx"),
    ],
    ids=lambda value: value if len(value) < 7 else "",
)
def test_a_refusal_names_the_row_and_the_cause_and_stores_nothing(owner, name, content, says):
    events = Event.objects.count()

    assert says in refused(post(owner, "book", {name: content}), 400, "invalid")["detail"]
    assert (book_of(owner), Event.objects.count()) == ([], events)


def test_one_attempt_lists_every_row_that_is_refused(owner, editor):
    answer = refused(post(owner, "book", {"b.csv": "address\nfine\nblog\na/b\n"}), 400, "invalid")

    assert [problem["where"] for problem in answer["problems"]] == ["line 3", "line 4"]
    assert "is taken" in answer["problems"][0]["cause"]


def test_a_dry_run_says_what_the_import_then_does(owner):
    events = Event.objects.count()
    preview = ok(post(owner, "book", {"b.csv": CLEAN}, dry_run="true"))
    assert (book_of(owner), Event.objects.count()) == ([], events)

    assert ok(post(owner, "book", {"b.csv": CLEAN}), 201) == preview | {"dry_run": False}
    assert [(one["actor"], one["verb"]) for one in owner.list("events", ref="notes.js")] == [("owner", "created")]


def test_a_grown_book_adds_and_updates_but_never_erases(owner):
    post(owner, "book", {"b.csv": CLEAN})
    events = Event.objects.count()
    assert ok(post(owner, "book", {"b.csv": CLEAN}), 201)["unchanged"] == 3
    assert Event.objects.count() == events

    grown = "address,role,owner\n.workshop,,me\nNotes.js,Notes,me\nnew,New,me"
    report = ok(post(owner, "book", {"b.csv": grown}), 201)

    assert [change["action"] for change in report["changes"]] == ["unchanged", "updated", "created"]
    assert [list(column.values()) for column in report["columns"]] == [["address", "address"], ["role", "description"]]
    assert report["notes"] == ["These columns are not imported: “owner”."]
    assert book_of(owner) == [ROWS[0], ["notes.js", "", "Notes"], ROWS[2], ["new", "", "New"]]


def test_a_retry_gets_the_first_answer_and_another_file_does_not(owner):
    key = {"Idempotency-Key": "once"}
    first = ok(post(owner, "book", {"b.csv": CLEAN}, key), 201)

    assert ok(post(owner, "book", {"b.csv": CLEAN}, key), 201) == first
    refused(post(owner, "book", {"b.csv": CLEAN + "more,,"}, key), 409, "idempotency_conflict")


@pytest.mark.parametrize(
    ("kind", "fields", "field"),
    [
        ("books", {}, "kind"),
        ("book", {"project": "shop"}, "project"),
        ("book", {"dryrun": "1"}, "dryrun"),
        ("book", {"file": "text"}, "file"),
        ("mailboxes", {}, "project"),
        ("mailboxes", {"project": "shop", "timezone": "../Mars"}, "timezone"),
    ],
)
def test_a_wrong_request_names_its_field(owner, kind, fields, field):
    assert list(refused(post(owner, kind, {"b.csv": CLEAN}, **fields), 400, "invalid")["fields"]) == [field]


def test_what_is_past_a_limit_is_refused(owner):
    many = "address\n" + "\n".join(f"p{number}" for number in range(limits.IMPORT_PROJECTS + 1))
    long = workbook(*[[HEADER, *[[]] * (limits.SHEET_ROWS // 2), ["far"]]] * 2)

    for content, says in [(many, "1,000 projects"), ("x" * (limits.TABLE_BYTES + 1), "1 MiB"), (long, "10,000 rows")]:
        assert says in refused(post(owner, "book", {"b": content}), 413, "too_large")["detail"]
    assert not Project.objects.exists()


def test_a_zip_bomb_is_never_unpacked(owner):
    size = 2 * limits.IMPORT_BYTES
    honest = zipped({"xl/workbook.xml": bytes(size)})
    lying = honest.replace(struct.pack("<I", size), struct.pack("<I", 100))
    unbounded = zipped({"xl/workbook.xml": "x"}, ZIP_BZIP2)
    post(owner, "book", {"b.xlsx": workbook([HEADER])})

    tracemalloc.start()
    statuses = [post(owner, "book", {"b.xlsx": bomb}).status_code for bomb in (honest, lying, unbounded)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert statuses == [413, 400, 400]
    assert peak < size / 10


descriptions = st.text("ab Я,;|\t\"'\n", max_size=12).map(lambda text: f"a{text}z")
books = st.dictionaries(st.text("abcя.1", min_size=1, max_size=6), descriptions, min_size=1, max_size=5)


@given(books, st.sampled_from(",;\t|"), st.sampled_from(["\n", "\r\n"]), st.permutations([0, 1]))
def test_any_book_that_csv_can_write_is_read_back(book, separator, ending, order):
    text = StringIO()
    rows = [("Адрес", "Роль"), *book.items()]
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows([row[i] for i in order] for row in rows)

    entries = read_book([Source("b.csv", text.getvalue().encode())], None, [])

    assert {entry.address: entry.description for entry in entries} == book


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*'|-,;"`\n\r \\x>#*', "address", "role", "|address|role|\n", "|-|-|\n", "```", "<!--"])),
    st.sampled_from(["b.md", "b.csv", "b"]),
)
def test_any_text_gives_addresses_or_a_refusal(pieces, name):
    with suppress(Refusal):
        assert all(entry.address for entry in read_book([Source(name, "".join(pieces).encode())], None, []))
