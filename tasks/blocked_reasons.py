"""Why the portal blocks a task. The codes are stored, so they never change."""

from django.utils.translation import gettext_noop

from portal.stored_text import Sentence

DEPENDENCY_CANCELLED = Sentence(
    "dependency_cancelled",
    gettext_noop("It depends on %(ref)s, which was cancelled. Unblocking it drops that dependency."),
)
PROJECT_ARCHIVED = Sentence("project_archived", gettext_noop("Its project, %(project)s, was archived."))
ASSIGNEE_ARCHIVED = Sentence(
    "assignee_archived",
    gettext_noop("Its assignee, %(role)s, was archived. Give it to another role, then unblock it."),
)
HOLDER_ARCHIVED = Sentence("holder_archived", gettext_noop("Its holder, %(role)s, was archived."))
RESTORED = Sentence(
    "restored", gettext_noop("Its role or project has been restored. It stays blocked until someone unblocks it.")
)
PUT_RIGHT = Sentence(
    "put_right", gettext_noop("An edit has removed what blocked it. It stays blocked until someone unblocks it.")
)
OF_ARCHIVES = {one.code for one in (PROJECT_ARCHIVED, ASSIGNEE_ARCHIVED, HOLDER_ARCHIVED)}
CAUSE_GONE = {RESTORED.code, PUT_RIGHT.code}
# Not translated, because only agents read it. A person reads `templates/tasks/parked.html`.
PARKED = Sentence("parked", "Its lease ran out %(count)s times, so it is parked until a person unblocks it.")
DOES_NOT_LAND = Sentence(
    "does_not_land",
    gettext_noop("Its change failed to land %(count)s times, so it is parked until a person unblocks it."),
)
