"""What finds a task in a search, besides its own wording."""

from dataclasses import replace

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from messaging.selectors.files import names_of_files
from portal.actors import Actor
from portal.models import Role
from portal.selectors.matches import Part
from tasks.models import Note, Remark, Report
from tasks.privacy import audible_to


def _audible(role: Role | None) -> Q:
    return audible_to(Actor(role=role)) if role else Q()


def _said(name: str, model: type[Note | Remark | Report]) -> Part:
    return Part(name, model, lambda role: model.objects.filter(_audible(role)).annotate(whole=F("task")))


def _files_of_reports(role: Role | None) -> QuerySet:
    audible = Report.objects.filter(_audible(role), pk=OuterRef("report"))
    files: QuerySet = _ON_REPORTS.rows(role).annotate(report=F("reports"))
    return files.filter(Exists(audible))


_ON_REPORTS = names_of_files("reports__task")
PARTS_OF_A_TASK = [
    *(_said("report", Report), _said("note", Note), _said("remark", Remark)),
    *(names_of_files("tasks"), replace(_ON_REPORTS, rows=_files_of_reports)),
]
