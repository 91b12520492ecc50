import pytest
from django.db.models import Q

from portal.actors import Actor
from portal.db.prepared import Select, Slot, set_prefetched
from portal.models import Project, Role, Token
from portal.selectors.prepared import SelectFor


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


def test_a_prepared_select_takes_times_and_choices_and_gives_annotations_and_values(manager, writer):
    made = Token.objects.get(role__key="writer").created_at
    tokens = Token.objects.annotate(used=Q(last_used_at__isnull=False)).order_by("id")

    @Select
    def since(lookup, *columns):
        found = tokens.filter(**{f"created_at__{lookup}": Slot("time")})
        return found.values_list(*columns) if columns else found

    for lookup in ("gte", "lt"):
        expected = tokens.filter(**{f"created_at__{lookup}": made})
        assert [(one, one.used) for one in since(lookup, time=made)] == [(one, one.used) for one in expected] != []
        assert since(lookup, "created_at", "id", time=made) == list(expected.values_list("created_at", "id"))


def test_rows_set_as_prefetched_cost_no_query_and_can_be_filtered_further(manager, editor, django_assert_num_queries):
    shop = Project.objects.get(key="shop")
    roles = list(shop.roles.all())

    set_prefetched(shop, "roles", roles)

    with django_assert_num_queries(0):
        assert list(shop.roles.all()) == roles
    assert list(shop.roles.filter(is_lead=True)) == roles


def test_a_rule_cannot_be_prepared_on_a_fact_that_differs_among_actors_of_one_kind(manager):
    by_name = SelectFor(lambda actor: Token.objects.filter(role__name=actor.role.name))

    with pytest.raises(AttributeError, match="name"):
        by_name(Actor(role=Role.objects.get()))
