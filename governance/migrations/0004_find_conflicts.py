"""Works out, for what is already stored, which texts a person took away and which entries are in conflict."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, combinations
from typing import Any

from django.db import migrations, models

from governance.likeness import gist_of, topic_of

DATED = ("daily_memory", "working_buffer")


def fill(apps: Any, schema_editor: Any) -> None:
    memory, conflict = (apps.get_model("governance", name) for name in ("Memory", "MemoryConflict"))
    with schema_editor.connection.cursor() as cursor:
        texts = memory.objects.values_list("text", "key", "pk").iterator()
        values = [(gist_of(text), topic_of(key), pk) for text, key, pk in texts]
        cursor.executemany("UPDATE governance_memory SET gist = %s, topic = %s WHERE id = %s", values)

    by_a_person = memory.objects.filter(status__in=["retired", "discarded", "superseded"], ended_by__isnull=False)
    by_a_person.exclude(superseded_by__digest=models.F("digest")).update(taken_away=True)
    promoted = memory.objects.filter(status="promoted")
    while promoted.filter(taken_away=False, promoted_to__taken_away=True).update(taken_away=True):
        pass

    for source in memory.objects.filter(challenges__isnull=False, promoted_to__isnull=False):
        result = source
        while result := result.promoted_to:
            memory.objects.filter(pk=result.pk).update(challenges=source.challenges_id)
    in_force = memory.objects.filter(status="in_force")
    challenged = in_force.filter(challenges__status="in_force").values_list("challenges", "pk")
    pairs = {tuple(sorted(pair)) for pair in [*challenged, *under_one_key(in_force)] if pair[0] != pair[1]}
    conflict.objects.bulk_create(conflict(older_id=older, newer_id=newer) for older, newer in sorted(pairs))


def under_one_key(in_force: Any) -> Iterator[tuple[int, int]]:
    lasting: dict[str, list[Any]] = defaultdict(list)
    dated: list[Any] = []
    columns = ("pk", "topic", "memory_class", "project", "role", "reviewer")
    for row in in_force.exclude(topic="").values_list(*columns, named=True):
        (dated if row.memory_class in DATED else lasting[row.topic]).append(row)
    pairs = chain(
        (pair for rows in lasting.values() for pair in combinations(rows, 2)),
        ((note, row) for note in dated for row in lasting.get(note.topic, ()) if row.reviewer),
    )
    for one, other in pairs:
        if all(None in ids or ids[0] == ids[1] for ids in ((one.project, other.project), (one.role, other.role))):
            yield one.pk, other.pk


class Migration(migrations.Migration):
    dependencies = [("governance", "0003_conflicts_and_erasing")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
