from portal.selectors.me import facts_about
from tests.admin.other_app.models import Note

API_ROUTES = "tests.admin.other_app.routes"


def plug_in():
    facts_about.register(lambda role: {"notes": Note.objects.filter(project=role.project).count()})
