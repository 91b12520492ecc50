"""The package as users get it. Its dependencies are borrowed from this environment, so nothing is downloaded."""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import httpx
import pytest

from devtools.servers.portal import SOURCE_ROOT, eventually
from tests.e2e.conftest import program

pytestmark = pytest.mark.sqlite

GIT_AUTHOR = ["-c", "user.name=Tests", "-c", "user.email=tests@example.com", "-c", "commit.gpgsign=false"]


def run(*command, cwd=None):
    finished = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, SOURCE_ROOT)
    [built] = folder.glob("*.whl")
    return built


def git_url(folder):
    """A repository of the files as they are now, committed or not."""
    git = program("git", install="apt-get install git")
    copy = folder / "repository"
    shutil.copytree(SOURCE_ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    shutil.copy(SOURCE_ROOT / ".gitignore", copy)
    for step in (["init"], ["add", "."], [*GIT_AUTHOR, "commit", "--message", "Everything"]):
        run(git, *step, cwd=copy)
    return f"git+{copy.as_uri()}"


def test_the_wheel_holds_the_product_and_no_developers_tools(tmp_path):
    with zipfile.ZipFile(wheel(tmp_path)) as archive:
        files = [Path(name) for name in archive.namelist() if ".dist-info/" not in name]
        sources = {file: archive.read(str(file)).decode() for file in files if file.suffix == ".py"}

    assert {file.parts[0] for file in files} == {"portal", "messaging", "tasks", "governance", "runs"}
    tools = {path.stem for path in (SOURCE_ROOT / "devtools").iterdir() if path.is_dir()} | {"tests", "conftest"}
    assert [file for file in files if tools & {*file.parts, file.stem}] == []
    imports_one = re.compile(r"^\s*(from|import) (devtools|tests|pytest)\b", re.MULTILINE)
    assert [file for file, source in sources.items() if imports_one.search(source)] == []


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_portal_runs_from_someone_elses_project_with_its_admin_styled_and_translated(
    source, tmp_path, new_portal
):
    environment = tmp_path / "environment"
    venv.create(environment, symlinks=True)
    [packages] = environment.glob("lib/*/site-packages")
    # A path in a .pth file is searched last, and its own .pth files, which may name this checkout, are not read.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    run(environment / "bin/python", "-m", "pip", "install", *options, source(tmp_path))
    theirs = tmp_path / "their project"
    for name in ("tasks.py", "celery.py", "yaml.py", "portal/__init__.py", "messaging/__init__.py"):
        Path(theirs, name).parent.mkdir(parents=True, exist_ok=True)
        Path(theirs, name).write_text(f"raise SystemExit('Imported their {name}')")

    portal = new_portal(
        start=False,
        program=[str(environment / "bin/portal")],
        cwd=theirs,
        PYTHONPATH="",
        DJANGO_SETTINGS_MODULE="their.settings",
        CELERY_BROKER_URL="their-broker://",
    ).start()

    eventually(lambda: portal.health()["status"] == "ok")
    assert portal.person.get("/me").json()["kind"] == "person"
    with httpx.Client(base_url=portal.url, timeout=60, trust_env=False) as visitor:
        login = visitor.get("/admin/login/")
        form = {"username": "admin", "password": portal.password, "csrfmiddlewaretoken": login.cookies["csrftoken"]}
        home = visitor.post("/admin/login/?next=/admin/", data=form, follow_redirects=True).raise_for_status()
        assert home.url.path == "/admin/"
        sheets = re.findall(r'href="(/static/[^"]+\.css)"', home.text)
        assert sheets
        for sheet in sheets:
            assert visitor.get(sheet).raise_for_status().headers["Content-Type"].startswith("text/css")
        for language, title in [("ru", "Ждёт вас"), ("zh-CN", "待你处理")]:
            assert title in visitor.get("/admin/", headers={"Accept-Language": language}).text
