from typing import Any

from portal.hooks import Hook
from portal.models import Role


@Hook
def facts_about(role: Role) -> dict[str, Any]:
    """What an app adds to a role's `GET /me`."""
    raise NotImplementedError
