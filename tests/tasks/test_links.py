from importlib import import_module

from django.apps import apps

from tasks.models import BoardLink
from tests.tasks.board import create


def test_an_upgrade_links_the_boards_that_work_made_today_would_link(owner, manager, editor):
    def links():
        return set(BoardLink.objects.values_list("project__key", "other__key"))

    owner.add_project("docs")
    create(manager, depends_on=[create(editor)["id"], create(manager)["id"]])
    create(editor, project="docs", parent=create(editor)["id"])
    expected = {("shop", "blog"), ("blog", "shop"), ("blog", "docs"), ("docs", "blog")}
    assert links() == expected
    BoardLink.objects.all().delete()

    import_module("tasks.migrations.0012_board_links").link_boards(apps, None)

    assert links() == expected
