"""What the address book and the audit trail add to the shared parts. `portal.extensions` calls it."""

from django.contrib.auth.models import User
from django.db.models import Value
from django.db.models.functions import Coalesce, Concat, NullIf
from django.utils.translation import gettext_lazy as _

from portal.imports import kinds
from portal.refs import Kind
from portal.selectors import digest
from portal.selectors.book import tokens_made_by, tokens_visible_to
from portal.services.importing import BOOK

API_ROUTES = "portal.api.routes"


def plug_in() -> None:
    kinds.register(BOOK)
    digest.lines_about.register(digest.setbacks)


def plug_into_admin() -> None:
    from portal.admin import activity, registry

    registry.sidebar += [
        registry.Link(title=_("Activity"), icon="history", url_name="admin:portal_event_activity", order=90),
        registry.Link(
            title=_("Address book"),
            icon="contacts",
            url_name="admin:portal_project_changelist",
            order=100,
            covers=("/admin/portal/role/",),
        ),
        registry.Link(title=_("Connect an agent"), icon="cable", url_name="admin:portal_token_connect", order=110),
        registry.Link(title=_("Tokens"), icon="key", url_name="admin:portal_token_changelist", order=120),
        registry.Link(title=_("Import"), icon="upload_file", url_name="admin:imports", order=170),
        registry.Link(
            title=_("People"), icon="group", url_name="admin:auth_user_changelist", order=190, superusers_only=True
        ),
    ]
    registry.ref_pages[Kind.TOKEN] = "admin:portal_token_change"
    address = Concat("role__project__address", Value("/"), "role__name")
    label_or_holder = Coalesce(NullIf("label", Value("")), "user__username", address)
    registry.ref_titles[Kind.TOKEN] = registry.Title(tokens_visible_to, label_or_holder)
    registry.sections.append(registry.Section(model=User, template="portal/tokens_made.html", load=tokens_made_by))
    registry.panels += [
        registry.Panel(order=30, template="portal/activity_waited.html", load=activity.waited),
        registry.Panel(order=50, template="portal/activity_setbacks.html", load=activity.setbacks),
    ]
