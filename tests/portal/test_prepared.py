from portal.db.prepared import Select, Slot
from portal.models import Token


def values(instance):
    return {field.attname: getattr(instance, field.attname) for field in instance._meta.concrete_fields}


def test_a_prepared_select_gives_what_the_orm_gives(manager, writer, django_assert_num_queries):
    manager.send(to="writer")
    writer.claim()  # Fills a JSON field and some times.
    tokens = Token.objects.select_related("role__project").order_by("id")
    prepared = Select(lambda: tokens.filter(role__key=Slot("name"), role__project__paused=False))

    for name in ("writer", "manager"):
        [expected] = tokens.filter(role__key=name)
        with django_assert_num_queries(1):
            [got] = prepared(name=name)
            seen = [values(got), values(got.role), values(got.role.project)]
        assert seen == [values(expected), values(expected.role), values(expected.role.project)]
    assert prepared(name="' OR 1=1 --") == []
