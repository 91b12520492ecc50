from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.models import Topology
from portal.selectors.book import projects_visible_to
from portal.services.projects import create_project, update_project
from portal.services.roles import create_role
from portal.services.tokens import Issued, issue_role_token
from portal.text.names import require_name
from portal.text.spelling import fold


@write_transaction
def connect_new_agent(*, actor: Actor, project: str, name: str, hub: bool = False) -> Issued:
    """A new role with its first token. If the project is new too, the role is its lead. A hub always is."""
    require_name("project", project)
    require_name("name", name)
    if projects_visible_to(actor).filter(key=fold(project)).exists():
        role = create_role(actor=actor, project=project, name=name)
    else:
        role = create_project(actor=actor, address=project, lead=name).lead
    if hub:
        update_project(actor=actor, address=project, lead=role.name, topology=Topology.HUB)
    return issue_role_token(actor=actor, role=role.address)
