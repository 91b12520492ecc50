"""Programs written against the first release keep working."""

import copy
import json
import os
import pkgutil
import subprocess
import sys
import tomllib

import pytest

from devtools.servers.portal import SOURCE_ROOT
from portal import __version__
from portal.celery import app
from tests.upgrade.schemas import losses

pytestmark = [pytest.mark.sqlite, pytest.mark.slow]

DESCRIBE = """
import json, django
django.setup()
from drf_spectacular.generators import SchemaGenerator
from portal.celery import app
app.autodiscover_tasks(related_name="jobs", force=True)
print(json.dumps({"schema": SchemaGenerator().get_schema(public=True), "jobs": list(app.tasks)}, default=str))
"""


def python(*arguments, cwd, home, **variables):
    environment = {**os.environ, "DJANGO_SETTINGS_MODULE": "portal.settings", "PORTAL_HOME": str(home), **variables}
    finished = subprocess.run([sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.fixture(scope="module")
def released(released_code, tmp_path_factory):
    return json.loads(python("-c", DESCRIBE, cwd=released_code, home=tmp_path_factory.mktemp("home")))


def test_the_released_schema_is_served_in_full(released, client, db):
    served = json.loads(client.get("/api/v1/schema", {"format": "json"}).content)
    assert losses(released["schema"], served) == []


@pytest.mark.parametrize(
    ("harm", "loss"),
    [
        (lambda paths, shapes: paths["/api/v1/tasks"].pop("post"), "post /api/v1/tasks is gone"),
        (lambda paths, shapes: paths["/api/v1/tasks"]["get"]["parameters"].pop(), "get /api/v1/tasks parameters"),
        (lambda paths, shapes: shapes["NewTaskRequest"]["properties"].pop("slug"), "body.slug is gone"),
        (lambda paths, shapes: shapes["NewTaskRequest"]["required"].append("slug"), "slug is now required"),
        (lambda paths, shapes: shapes["DecisionRequest"]["properties"]["decision"]["enum"].pop(), "has lost"),
        (lambda paths, shapes: shapes["Letter"]["properties"].pop("subject"), "results[].subject is gone"),
    ],
)
def test_the_comparison_finds_each_kind_of_loss(released, harm, loss):
    harmed = copy.deepcopy(released["schema"])
    harm(harmed["paths"], harmed["components"]["schemas"])
    assert loss in "\n".join(losses(released["schema"], harmed))


def test_jobs_that_wait_in_a_broker_still_have_their_names(released):
    app.autodiscover_tasks(related_name="jobs", force=True)
    assert "tasks.jobs.recover_stale_tasks" in released["jobs"]
    assert set(released["jobs"]) <= set(app.tasks)


def test_the_command_of_an_existing_install_still_starts(released_code, tmp_path):
    entry = tomllib.loads((released_code / "pyproject.toml").read_text())["project"]["scripts"]["portal"]
    module, function = entry.split(":")
    script = f"from {module} import {function}; {function}()"
    assert __version__ in python("-c", script, "--version", cwd=SOURCE_ROOT, home=tmp_path)


def test_a_settings_module_that_imports_ours_takes_effect(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from portal.settings import *\n"
        'STORAGES["attachments"] = {"BACKEND": "django.core.files.storage.InMemoryStorage"}\n'
    )
    variables = {"PORTAL_SETTINGS_MODULE": "mine", "PYTHONPATH": str(tmp_path)}
    code = "from django.core.files.storage import storages; print(type(storages['attachments']))"
    shown = python("-m", "portal", "manage", "shell", "-c", code, cwd=SOURCE_ROOT, home=tmp_path / "home", **variables)
    assert "InMemoryStorage" in shown


@pytest.mark.parametrize(
    "name",
    [
        "portal.admin.actions:action",
        "portal.admin.actions:page",
        "portal.admin.base:PortalAdmin.form_page",
        "portal.admin.registry",
        "portal.api.views:ApiView",
        "portal.web.bodies:takes_body",
    ],
)
def test_what_the_released_docs_said_to_import_is_there(name):
    assert pkgutil.resolve_name(name)
