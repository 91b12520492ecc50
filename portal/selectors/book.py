"""Which projects, roles and tokens an actor may see."""

from django.contrib.auth.models import User
from django.db.models import Case, Q, QuerySet, When
from django.utils import timezone
from django.utils.translation import gettext as _

from portal.actors import Actor
from portal.errors import NotFound
from portal.models import Project, Role, Token
from portal.text.spelling import fold


def responsible_for(actor: Actor, *project_fields: str) -> Q:
    """Selects the rows for which this person answers: any of the fields names a project that they own."""
    user = actor.require_person()
    if user.is_superuser:
        return Q(pk__isnull=False)
    owned = Project.owners.through.objects.filter(user=user).values("project_id")
    return Q(*((f"{field}__in", owned) for field in project_fields), _connector=Q.OR)


def projects_visible_to(actor: Actor) -> QuerySet[Project]:
    """Agents read the whole address book, so that they can choose whom to write to. Staff read their own part."""
    if actor.role:
        foreign = Case(When(pk=actor.role.project_id, then=False), default=True)
        return Project.objects.annotate(is_foreign=foreign)  # type: ignore[no-redef]
    return Project.objects.filter(responsible_for(actor, "pk")) if actor.user else Project.objects.all()


def is_left_out(actor: Actor) -> bool:
    """There are projects, and this person owns none of them."""
    return not projects_visible_to(actor).exists() and Project.objects.exists()


def roles_visible_to(actor: Actor) -> QuerySet[Role]:
    roles = Role.objects.select_related("project")
    return roles.filter(responsible_for(actor, "project")) if actor.user else roles


def address_book(actor: Actor) -> QuerySet[Project]:
    return projects_visible_to(actor).prefetch_related("roles", "owners")


def get_project(actor: Actor, address: str, *, lock: bool = False) -> Project:
    projects = projects_visible_to(actor).select_for_update(no_key=True) if lock else address_book(actor)
    project = projects.filter(key=fold(address)).first()
    if project is None:
        raise NotFound(_("There is no project “%(address)s” that you can see.") % {"address": address})
    return project


def get_role(project: Project, name: str) -> Role:
    role = project.roles.filter(key=fold(name)).first()
    if role is None:
        raise NotFound(_("%(project)s has no role “%(name)s”.") % {"project": project.address, "name": name})
    return role


def tokens_visible_to(actor: Actor) -> QuerySet[Token]:
    mine = responsible_for(actor, "role__project") | Q(user=actor.user)
    return Token.objects.filter(mine, parent=None).select_related("role__project", "user")


def with_token_state(tokens: QuerySet[Token]) -> QuerySet[Token]:
    """Adds `unended`, for neither revoked nor expired, and `usable`, for one whose holder is active too."""
    unended = Q(revoked_at=None) & (Q(expires_at=None) | Q(expires_at__gt=timezone.now()))
    active = Q(role__archived=False, role__project__archived=False) | Q(user__is_active=True, user__is_staff=True)
    return tokens.annotate(unended=unended, usable=Case(When(unended & active, then=True), default=False))


def tokens_made_by(actor: Actor, person: User) -> dict[str, list[Token]]:
    """An archived role's are among them, since they work again when it is restored."""
    made = with_token_state(tokens_visible_to(actor)).filter(Q(unended=True), made_by=person, role__isnull=False)
    return {"tokens": list(made.order_by("pk"))}
