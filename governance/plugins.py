"""All that memory adds to the lower apps."""

from operator import attrgetter

from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy as _

from governance import notices
from governance.models import Evidence, Memory, MemoryClass, Scope
from governance.recall import index as recall_index
from governance.selectors import evidence
from governance.selectors.conflicts import conflicts_for
from governance.selectors.hints import hints_for
from governance.selectors.memory import in_force_for, memory_visible_to
from governance.services import corrections, upkeep
from governance.services.evidence import mark_revoked
from messaging.services.notifications import register_events
from messaging.services.revoking import confirmation_revoked
from portal.db.search import keep_indexed
from portal.refs import Kind
from portal.selectors import matches, search
from tasks.hooks import hints_kept_for, task_ended

API_ROUTES = "governance.api.routes"


def plug_in() -> None:
    register_events(notices.EVENTS)
    keep_indexed(Memory, "text", "key", "why_it_matters", slot=3)
    keep_indexed(Evidence, "text", slot=12)
    recall_index.keep_indexed()
    search.register("memory", in_force_for, "text", ref=Kind.MEMORY)
    search.register("evidence", evidence.evidence_to_search, "text", ref=Kind.MEMORY, opens="candidate_id")
    matches.PARTS[Memory].append(matches.Part("evidence", Evidence, evidence.of_candidates))
    matches.REFS[Memory] = Kind.MEMORY
    hints_kept_for.register(hints_for)
    confirmation_revoked.register(mark_revoked)
    task_ended.register(upkeep.clear_buffer_of)


def plug_into_admin() -> None:
    from governance.admin import lists
    from messaging.admin.confirmations import correction_given
    from portal.admin import registry

    registry.needs_you.append(
        registry.Source(
            name="memory",
            label=_("Memory to review"),
            headline=attrgetter("text"),
            project="project",
            waiting=lists.waiting,
            template="governance/card.html",
            since="waiting_since",
            prepare=lists.load_cards,
        )
    )
    registry.needs_you.append(
        registry.Source(
            name="conflict",
            label=_("Memory in conflict"),
            headline=attrgetter("newer.text"),
            project=Coalesce("newer__project", "older__project"),
            waiting=conflicts_for,
            template="governance/conflict.html",
        )
    )
    registry.detail_labels |= {("to", one.value): one.label for one in MemoryClass}
    registry.detail_labels |= {("scope", one.value): one.label for one in Scope}
    registry.waits.append(
        registry.Wait(kind=Kind.MEMORY, begins=("became ready",), ends=("promoted", "kept", "discarded"))
    )
    registry.sidebar.append(
        registry.Link(
            title=_("Memory"),
            icon="psychology",
            url_name="admin:governance_memory_changelist",
            order=45,
            covers=("/admin/governance/",),
        )
    )
    registry.ref_titles[Kind.MEMORY] = registry.Title(memory_visible_to, "text")
    registry.ref_pages[Kind.MEMORY] = "admin:governance_memory_change"
    correction_given.register(corrections.stage_feedback)
