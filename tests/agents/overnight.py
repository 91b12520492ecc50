"""`portal run` in an office, and a git remote that counts what is pushed to it."""

import subprocess
from contextlib import contextmanager, suppress

import psutil

from devtools.servers.portal import eventually
from tests.agents.model import Say, Shell
from tests.agents.office import GIT

PUSH = Shell("git push origin HEAD:refs/heads/main", unsandboxed=True)


class Remote:
    def __init__(self, office):
        self._office, self._log = office, office.folder.with_name("pushes")
        self._log.touch()
        office.type(f"git init --quiet --bare ../remote.git && {GIT} commit --quiet --allow-empty --message Begin")
        # Git runs this for every push, even one that has nothing new.
        office.type("git remote add origin ../remote.git")
        office.type(f"git config remote.origin.receivepack 'echo >> {self._log}; git receive-pack'")

    @property
    def pushes(self):
        return len(self._log.read_text())

    @property
    def has_the_commit(self):
        return self._office.type("git rev-parse HEAD").strip() in self._office.type("git ls-remote origin")


def refused_push(words):
    """Steps of a script. Gemini CLI hears the words only once it has ended its turn."""
    if words not in (yield PUSH).text:
        assert words in (yield Say("I may not push.")).text


def play(office, role, script):
    """One script for all the role's runs. It gets past a `Say` only in a conversation that was resumed."""
    return office.program.model.play(script, prompt=f"You are {office.project}/{role}. The portal started this run")


@contextmanager
def runner(office, *options, **variables):
    command = [office.program.home / "bin/portal", "run", "--startup", "150", *options]
    with subprocess.Popen(command, cwd=office.folder, env=office.program.environment | variables) as process:
        try:
            yield process
        finally:
            process.terminate()


def runs(office, role):
    found = office.person("GET", "/runs", role=f"{office.project}/{role}")["results"]
    return sorted(found, key=lambda run: run["id"])


def until(office, condition):
    """Fails at once if a script or a run does."""

    def check():
        for conversation in office.program.model.conversations:
            if conversation.error:
                raise conversation.error
        assert not office.person("GET", "/runs", project=office.project, status="failed")["results"]
        return condition()

    return eventually(check, 150)


def question(office):
    [asked] = until(
        office, lambda: office.person("GET", "/confirmations", project=office.project, status="pending")["results"]
    )
    return asked


def agents_of(office):
    """The command line of each process that a runner of this office has started."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.ppid() != psutil.Process().pid and process.environ().get("HOME") == str(office.program.home):
                found.append(" ".join(process.cmdline()))
    return found
