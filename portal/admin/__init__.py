"""The admin's frame and the address book's pages.

An app adds pages by subclassing `base.PortalAdmin`, and lists them in `registry` from its `plugins.py`.
messaging/admin/confirmations.py is a whole example. The components are at the top of static/portal/components.css.
"""

from portal.admin import activity, events
from portal.admin.book import people, projects, roles, tokens

__all__ = ["activity", "events", "people", "projects", "roles", "tokens"]
