from typing import Any

from portal.extensions import ExtensionPoint
from portal.models import Role


@ExtensionPoint
def facts_about(role: Role) -> dict[str, Any]:
    """What an app adds to a role's `GET /me`."""
    raise NotImplementedError
