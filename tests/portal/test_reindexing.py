from django.db import connection

from governance.models import EntryTerms, Posting
from portal.db import reindexing
from portal.jobs import rebuild_indexes
from tests.governance.notes import remember


def test_a_lost_index_is_built_again_step_by_step_while_people_write(owner, manager, writer, monkeypatch, statements):
    letters = [manager.send(to="writer", body="Счёт") for _ in range(5)]
    facts = [remember(writer, "project_fact", f"Zebra {number}") for number in range(5)]
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM portal_search")
    Posting.objects.all().delete()
    EntryTerms.objects.all().delete()
    monkeypatch.setattr(reindexing, "_ROWS", 2)
    with monkeypatch.context() as hurried:
        hurried.setattr(reindexing, "TURN_SECONDS", 0)
        reindexing.catch_up(seconds=0)
    assert writer.list("letters", q="счет") == letters[:2:-1]

    owner.do(f"memory/{facts.pop(0)['id']}/retire")
    facts.append(remember(writer, "project_fact", "Zebra 5"))
    rebuild_indexes()

    assert writer.list("letters", q="счет") == letters[::-1]
    assert [one["ref"] for one in writer.list("memory/recall", q="zebras")] == [one["ref"] for one in facts[::-1]]
    with statements() as when_whole:
        rebuild_indexes()
    assert len(when_whole) == 1
