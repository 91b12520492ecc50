"""What a ModelAdmin declares takes effect, here on the list of confirmations."""

import re

import pytest
from django.contrib import admin

from messaging.models import Confirmation
from messaging.services import confirmations
from portal.admin.actions import actor_of
from tests.admin.desk import Desk
from tests.cast import ok

pytestmark = pytest.mark.slow

LIST = "messaging_confirmation_changelist"


@pytest.fixture
def declare(monkeypatch):
    def declare(**options):
        pages = admin.site.get_model_admin(Confirmation)
        for name, value in options.items():
            monkeypatch.setitem(vars(pages), name, value)
        return pages

    return declare


@pytest.fixture
def asked(manager, editor):
    """The ids of three requests in `shop`, and of one in `blog`."""
    for agent, subject in [(manager, "ask-b"), (manager, "ask-c"), (manager, "ask-a"), (editor, "ask-z")]:
        ok(agent.post("confirmations", subject=subject, body="<i>Please</i>"), 201)
    return dict(Confirmation.objects.values_list("subject", "pk"))


def listed(desk, **query):
    return "".join(dict.fromkeys(re.findall(r"ask-(\w)", desk.read(LIST, **query).partition("<main")[2])))


@admin.action(description="Approve the ticked")
def approve(pages, request, queryset):
    for one in queryset.order_by("pk"):
        confirmations.decide(actor=actor_of(request), confirmation_id=one.pk, decision="approve")


def approved():
    return set(Confirmation.objects.filter(status="approved").values_list("subject", flat=True))


def test_a_column_is_shown_as_text_and_sorts(desk, asked, declare):
    declare(list_display=["subject", "body"])
    assert desk.read(LIST).count('class="field-body">&lt;i&gt;Please&lt;/i&gt;</td>') == 3
    assert (listed(desk), listed(desk, o="0"), listed(desk, o="-0")) == ("acb", "abc", "cba")


def test_a_filter_narrows_beside_the_search(desk, owner, asked, declare):
    declare(list_filter=["subject"])
    assert "?subject=ask-c" in desk.read(LIST)
    rows = desk.get(LIST, subject="ask-c").context["rows"]
    assert [row.subject for row in rows] == ["ask-c"]
    assert not desk.get(LIST, subject="ask-c", q="nothing").context["rows"]


@pytest.mark.parametrize("field", ["project", "project__address"])
def test_a_filter_offers_nothing_of_another_project(desk, boss, asked, declare, field):
    declare(list_filter=[field])
    assert ": blog</option>" in Desk(boss).read(LIST)
    assert ": shop</option>" in desk.read(LIST)
    assert "blog" not in desk.read(LIST)


@pytest.mark.parametrize("columns", [{}, {"list_display": ["subject"]}])
def test_an_action_runs_on_the_ticked_rows_that_are_one_s_own(desk, asked, declare, columns):
    declare(actions=[approve], **columns)
    page = desk.read(LIST)
    assert ("Approve the ticked" in page, page.count('name="_selected_action"')) == (True, 3)
    desk.post(LIST, action="approve", index=0, _selected_action=[asked["ask-a"], asked["ask-z"]])
    assert approved() == {"ask-a"}


def test_a_refused_action_says_why_and_changes_nothing(desk, owner, asked, declare):
    declare(actions=[approve])
    ok(owner.post(f"confirmations/{asked['ask-a']}/decide", decision="reject", feedback="No"))
    answer = desk.post(LIST, action="approve", index=0, _selected_action=list(asked.values()))
    assert ("notice bad" in answer.text, approved()) == (True, set())


def test_django_s_own_delete_is_not_there(desk, boss, asked, declare):
    declare(actions=[approve])
    Desk(boss).post(LIST, action="delete_selected", post="yes", _selected_action=list(asked.values()))
    assert Confirmation.objects.count() == 4


def test_ordering_and_page_size_hold_without_a_full_count(desk, asked, declare, statements):
    declare(ordering=["subject"], list_per_page=2, list_max_show_all=0)
    with statements() as made:
        assert (listed(desk), listed(desk, p=2)) == ("ab", "c")
    assert ('rel="next"' in desk.read(LIST), 'rel="next"' in desk.read(LIST, p=2)) == (True, False)
    assert [sql for sql in made if "COUNT(*)" in sql and "LIMIT" not in sql] == []


@pytest.mark.parametrize("options", [{}, {"list_display": ["subject"]}])
def test_get_queryset_and_page_size_hold_on_either_kind_of_list(desk, asked, declare, options):
    pages = declare(list_per_page=1, **options)
    declare(get_queryset=lambda request: pages.visible(actor_of(request)).exclude(subject="ask-a"))
    assert listed(desk) == "c"
    assert "ask-a" not in desk.read("search", q="please")


def test_a_wider_get_queryset_adds_nothing_to_the_list(desk, asked, declare):
    declare(get_queryset=lambda request: Confirmation.objects.all())
    assert listed(desk) == "acb"


@pytest.mark.parametrize("query", [{"p": "9" * 30}, {"p": -1}, {"project__id__exact": "x"}])
def test_a_page_or_filter_that_is_not_there_leads_to_the_first_page(desk, asked, declare, query):
    declare(list_filter=["project", "subject"], list_per_page=1)
    assert "no such page or filter" in desk.client.get(desk.get(LIST, **query).url).text


def test_a_filter_with_a_null_character_is_refused(desk, asked, declare):
    declare(list_filter=["subject"])
    assert desk.get(LIST, subject="\0").status_code == 400


def test_an_undeclared_column_cannot_be_filtered_by(boss):
    rows = Desk(boss).get("auth_user_changelist", password__startswith="not-this").context["rows"]
    assert rows == [boss.user]


def test_an_option_that_has_no_effect_is_warned_of(declare):
    assert [warning.id for warning in declare(fields=["subject"]).check()] == ["portal.W001"]
