"""Which `Host` and `Origin` /mcp answers, against DNS rebinding and the pages of other sites."""

from collections.abc import Sequence
from ipaddress import ip_address
from urllib.parse import urlsplit

from portal.client.errors import Refused
from portal.web.asgi_types import Scope


def require_own_site(scope: Scope, names: Sequence[str]) -> None:
    """`names` are written as in Django's ALLOWED_HOSTS. Its `*` opens every host, but no origin."""
    hosts = [value.decode("latin-1").lower() for name, value in scope["headers"] if name == b"host"]
    origins = [value.decode("latin-1").lower() for name, value in scope["headers"] if name == b"origin"]
    host = _host_of(f"http://{hosts[0]}") if len(hosts) == 1 else ""
    # Rebinding needs a name. A page at an IP address was served by whatever answers there.
    by_address = _is_address(host)
    if not (by_address or "*" in names or _is_among(host, names)):
        detail = "This portal does not answer to that host name. Add it to PORTAL_ALLOWED_HOSTS, or use its IP address."
        raise Refused("unknown_host", detail, status=421)
    for origin in filter(None, origins):
        if not (_is_among(_host_of(origin), names) or (by_address and origin == f"{scope['scheme']}://{hosts[0]}")):
            detail = "A page of another site cannot call this portal. If it is yours, add it to PORTAL_ALLOWED_HOSTS."
            raise Refused("foreign_origin", detail, status=403)


def _host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.scheme in ("http", "https") else ""


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def _is_among(host: str, names: Sequence[str]) -> bool:
    known = [name.lower().strip("[]") for name in names if name and name != "*"]
    return any(host == name or (name.startswith(".") and f".{host}".endswith(name)) for name in known)
