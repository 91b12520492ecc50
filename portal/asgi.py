import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from portal.web.mcp_endpoint import WithMcp

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")
_django = get_wsgi_application()

from portal.web.server import Server  # noqa: E402  It imports models, so Django must be set up first.

application = WithMcp(Server(_django), hosts=settings.ALLOWED_HOSTS)
