from unicodedata import normalize

from hypothesis import given
from hypothesis import strategies as st

from portal.models import Project
from portal.services.retention import apply_retention
from tasks.models import HeldKey, Reservation
from tasks.paths import keys_held, keys_wanted
from tasks.services.reservations import expire_reservations
from tests.admin.desk import Desk
from tests.cast import ok, refused
from tests.tasks.board import act, create, last_letter


def reserve(caller, *paths, **fields):
    return ok(caller.post("reservations", paths=paths, **fields), 201)


def held(caller):
    return {(one["holder"], *one["paths"]) for one in caller.list("reservations")}


def test_an_overlap_takes_nothing_and_names_the_holder_the_reason_and_the_end(writer, tester, editor):
    made = reserve(writer, "src/auth", "README.md", reason="New login", lease_seconds=60)

    answer = refused(tester.post("reservations", paths=["docs", "src/auth/login.py"]), 409, "reserved")

    facts = {"holder": "shop/writer", "reason": "New login", "lease_expires_at": made["lease_expires_at"]}
    assert {name: answer[name] for name in facts} == facts
    assert all(fact in answer["detail"] for fact in facts.values())
    assert answer["paths"] == ["src/auth"]
    assert held(tester) == {("shop/writer", "src/auth", "README.md")}
    reserve(writer, "src")
    reserve(editor, "src")
    assert held(editor) == {("blog/editor", "src")}


def test_paths_overlap_however_they_are_spelled_and_only_then(writer, tester):
    reserve(writer, "./a//b/", "src", "my docs/план.md", normalize("NFD", "café"), "-rf", "100%/a_c", "app/[id]")
    taken = ["a", "a/b", "a\\b\\c.py", ".", "src/", "src/x/y.py", "my docs", "café/menu", "-rf", "100%", "app/[id]/x"]
    free = ["a/bc", "src2", "sr", "src.py", "Src", "my", "cafe", "100%/abc", "100x", "%", "_rc", "app/i", "b"]

    statuses = {path: tester.post("reservations", paths=[path]).status_code for path in taken + free}

    assert statuses == dict.fromkeys(taken, 409) | dict.fromkeys(free, 201)
    assert reserve(writer, "./z//y/", "z\\y", normalize("NFD", "zé"))["paths"] == ["z/y", "zé"]


def test_what_is_no_path_is_refused_with_the_cause(manager):
    causes = {
        "root": ["../x", "a/../b", "a\\..", "/etc/passwd", "C:\\x", "\\\\server\\x", "~/x"],
        "Wildcards": ["src/*.py", "a?"],
        "empty": ["", " "],
        "one line": ["a\nb"],
        "control": ["a\x1b[0m"],
        "1,000": ["a" * 1001],
        "deep": ["a/" * 33],
    }
    for cause, paths in causes.items():
        for path in paths:
            for route, more in (("reservations", {}), ("tasks", {"title": "Fix"})):
                assert cause in refused(manager.post(route, paths=["good", path], **more), 400, "invalid")["detail"]
    for paths in ([], "src", [1], [str(number) for number in range(101)]):
        refused(manager.post("reservations", paths=paths), 400, "invalid")
    assert manager.list("reservations") == manager.list("tasks") == []


_PARTS = st.lists(st.sampled_from(["a", "ab", "b", "at", "below"]), max_size=4)


@given(_PARTS, _PARTS)
def test_keys_meet_exactly_when_one_path_is_or_contains_the_other(one, other):
    meet = keys_held(1, ["/".join(one)]) & keys_wanted(1, ["/".join(other)])
    assert bool(meet) == (one[: len(other)] == other[: len(one)])


def test_a_dead_holders_paths_come_free_and_a_living_one_can_keep_them(clock, writer, tester):
    dead, kept = reserve(writer, "a", lease_seconds=60), reserve(writer, "b", lease_seconds=60)
    clock.shift(59)
    assert reserve(writer, "b", lease_seconds=60)["id"] == kept["id"]
    clock.shift(2)

    reserve(tester, "a")
    refused(tester.post("reservations", paths=["b"]), 409, "reserved")
    assert (expire_reservations(), expire_reservations()) == (1, 0)
    assert held(tester) == {("shop/tester", "a"), ("shop/writer", "b")}
    assert not HeldKey.objects.filter(reservation=dead["id"]).exists()


def test_the_holder_is_told_once_when_another_releases_its_paths(owner, manager, writer, tester):
    for releaser, told in ((writer, 0), (manager, 1), (owner, 2)):
        path = f"reservations/{reserve(writer, 'src')['ref']}/release"
        assert releaser.do(path) == releaser.do(path)
        assert held(tester) == set()
        assert len(writer.list("letters")) == told
    assert 'owner (a person) released your reservation of "src"' in last_letter(writer)["body"]


def test_a_reservation_for_a_task_ends_with_it(manager, writer, editor):
    task = create(manager)
    act(writer, "claim", task)
    assert reserve(writer, "src", task=task["ref"])["reason"] == "Fix login"
    refused(writer.post("reservations", paths=["x"], task=create(editor)["id"]), 400, "invalid")

    act(writer, "complete", task, summary="Done")

    assert held(manager) == set()
    assert writer.post("reservations", paths=["x"], task=task["id"]).status_code == 409


def test_members_of_a_hub_team_learn_only_each_others_paths(hub, writer, tester):
    act(writer, "claim", create(hub, title="Secret", assignee="writer", paths=["src"]))
    reserve(writer, "docs", reason="Secret")

    answers = [
        tester.get("reservations"),
        tester.get("briefing"),
        tester.get("me/signals", editing="src/a\ndocs/b"),
        tester.post("reservations", paths=["src"]),
    ]

    for answer in answers:
        assert "src" in answer.text
        assert "Secret" not in answer.text
        assert "writer" not in answer.text
    assert held(hub) == {("shop/writer", "src"), ("shop/writer", "docs")}


def test_the_briefing_lists_what_others_hold_in_a_fixed_number_of_queries(manager, writer, tester, statements):
    reserve(tester, "mine")
    reserve(writer, "src", reason="New login")
    with statements() as few:
        text = tester.read("briefing")["text"]
    assert '"src" held by shop/writer until' in text
    assert "New login" in text
    assert "mine" not in text

    for number in range(4):
        act(writer, "claim", create(manager, paths=[f"lib/{number}"]))
    with statements() as many:
        assert "lib/3" in tester.read("briefing")["text"]
    assert len(many) == len(few)


def test_a_person_sees_and_releases_reservations_on_the_projects_page(owner, writer):
    made, desk = reserve(writer, "src/auth", reason="New login"), Desk(owner)
    page = desk.read("portal_project_change", Project.objects.get(key="shop").pk)
    assert "src/auth" in page
    assert "New login" in page

    desk.post("tasks_reservation_release", made["id"])

    assert held(writer) == set()
    assert made["ref"] in last_letter(writer)["subject"]


def test_retention_forgets_only_those_that_ended(clock, owner, manager, writer):
    ok(owner.patch("projects/shop", retention_days=1))
    writer.do(f"reservations/{reserve(writer, 'old')['id']}/release")
    act(writer, "claim", create(manager, paths=["kept"]))
    clock.shift(2 * 86400)

    apply_retention()

    assert [one.paths for one in Reservation.objects.all()] == [["kept"]]
