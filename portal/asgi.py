import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")
_django = get_wsgi_application()

# These import models, so Django must be set up first.
from portal.web.mcp_endpoint import WithMcp  # noqa: E402
from portal.web.server import Server  # noqa: E402

application = WithMcp(Server(_django), hosts=settings.ALLOWED_HOSTS)
