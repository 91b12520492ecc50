"""A git repository, and the one way in which the client runs git in it."""

import fcntl
import hashlib
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Self

from portal.client import profiles
from portal.client.errors import Refused

# A hook or a shell may have set these, and they would point git at another repository or change what a path means.
_REDIRECTING = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "COMMON_DIR", "INDEX_FILE", "PREFIX", "NAMESPACE", "IMPLICIT_WORK_TREE"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "GRAFT_FILE", "SHALLOW_FILE", "REPLACE_REF_BASE"),
        *("GLOB_PATHSPECS", "NOGLOB_PATHSPECS", "ICASE_PATHSPECS", "LITERAL_PATHSPECS"),
    )
)
_FIXED = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_OPTIONAL_LOCKS": "0"}
# Each of the first three would leave a daemon behind, which would keep our locks.
_SETTINGS = ("gc.auto=0", "maintenance.auto=false", "core.fsmonitor=false", "core.quotePath=false")
# A commit must be on the disk before it is reported, or its worktree removed.
_DURABLY = "core.fsync=committed,reference"
_held: ContextVar[tuple[IO[bytes], ...]] = ContextVar("held", default=())


class GitError(Refused):
    """`detail` has git's own message."""

    def __init__(self, detail: str, *, exit_status: int = 0, stdout: str = "") -> None:
        super().__init__("git", detail)
        self.exit_status = exit_status
        self.stdout = stdout


class Locked(GitError):
    """Another process has the lock, and the caller would not wait."""


@dataclass(frozen=True)
class Repository:
    # The top of the checkout or worktree in which it was found.
    root: Path
    # The `.git` folder that all its worktrees share.
    common_dir: Path

    @classmethod
    def find(cls, folder: Path) -> Self:
        try:
            root = _text(_run(["rev-parse", "--show-toplevel"], cwd=folder))
        except GitError as error:
            if "not a git repository" in error.detail or "must be run in a work tree" in error.detail:
                raise GitError(f"{folder} is not in a git repository. Run `git init`, and make a commit.") from None
            raise
        common = _text(_run(["rev-parse", "--git-common-dir"], cwd=Path(root)))
        found = cls(Path(root).resolve(), Path(root, common).resolve())
        if not found.commit_of("HEAD"):
            raise GitError(f"The git repository {root} has no commit yet. Make one first.")
        return found

    @property
    def scratch(self) -> Path:
        """This repository's own folder outside the checkout. It may not exist yet."""
        from platformdirs import user_data_path

        name = self.common_dir.parent.name if self.common_dir.name == ".git" else self.common_dir.name
        digest = hashlib.sha256(bytes(self.common_dir)).hexdigest()[:12]
        return user_data_path(profiles.APP).resolve() / "repositories" / f"{name[:40]}-{digest}"

    def git(
        self,
        *arguments: str | Path,
        cwd: Path | None = None,
        input: bytes = b"",
        environment: Mapping[str, str] | None = None,
        hooks: bool = False,
    ) -> str:
        """What git printed, less the last line break. The repository's hooks do not run unless asked for."""
        return _text(_run(list(arguments), cwd=cwd or self.root, stdin=input, environment=environment, hooks=hooks))

    def ask(
        self, *arguments: str | Path, cwd: Path | None = None, environment: Mapping[str, str] | None = None
    ) -> str | None:
        """For a command that says no by exit status 1, which gives None."""
        try:
            return self.git(*arguments, cwd=cwd, environment=environment)
        except GitError as error:
            if error.exit_status != 1:
                raise
            return None

    def commit_of(self, name: str, *, cwd: Path | None = None) -> str | None:
        """Give a branch as `refs/heads/…`, or a tag of that name would win."""
        return self.ask("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}", cwd=cwd)

    def tip(self, branch: str) -> str | None:
        """None if there is no branch of exactly this name. So `main~1` is none."""
        ref = f"refs/heads/{branch}"
        return self.commit_of(ref) if "\0" not in ref and self.ask("check-ref-format", ref) is not None else None

    def branch(self, *, cwd: Path | None = None) -> str | None:
        """The one that is checked out. None on a detached HEAD."""
        ref = self.ask("symbolic-ref", "--quiet", "HEAD", cwd=cwd)
        return ref and ref.removeprefix("refs/heads/")

    def contains(self, later: str, earlier: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", "--end-of-options", earlier, later) is not None

    def identity(self, *, cwd: Path | None = None) -> dict[str, str]:
        """The environment with which a commit can be made where git does not know the user."""
        missing: dict[str, str] = {}
        for who in ("AUTHOR", "COMMITTER"):
            try:
                self.git("var", f"GIT_{who}_IDENT", cwd=cwd)
            except GitError:
                missing |= {f"GIT_{who}_NAME": "Agent Portal", f"GIT_{who}_EMAIL": "portal@localhost"}
        return missing

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[None]:
        """Among threads and processes. A git that was started under it keeps it, even if its parent is killed."""
        path = self.common_dir / "portal" / "locks" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except BlockingIOError:
                raise Locked(f"Another process holds {path}.") from None
            _held.set((*(one for one in _held.get() if not one.closed), file))
            try:
                yield
            finally:
                fcntl.flock(file, fcntl.LOCK_UN)  # Also for anything that a hook left running.


def without_redirection(environment: Mapping[str, str]) -> dict[str, str]:
    """For a program whose git must work on the folder that it is started in."""
    return {name: value for name, value in environment.items() if name not in _REDIRECTING}


def run_isolated(*arguments: str | Path, cwd: Path, environment: Mapping[str, str], most: int) -> bytes | None:
    """Git with none of the user's or the system's settings. None, and git is stopped, once it prints over `most`."""
    isolated = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    isolated |= {"HOME": str(cwd), "XDG_CONFIG_HOME": str(cwd), "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
    with (
        TemporaryFile() as said,
        subprocess.Popen(
            _command(_SETTINGS, arguments),
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=said,
            env=isolated | _FIXED | dict(environment),
            start_new_session=True,
        ) as git,
    ):
        assert git.stdout
        if len(printed := git.stdout.read(most + 1)) > most:
            git.kill()
            return None
        if git.wait():
            said.seek(0)
            raise _failure(arguments, git.returncode, said.read())
    return printed


def _run(
    arguments: list[str | Path],
    *,
    cwd: Path,
    stdin: bytes = b"",
    environment: Mapping[str, str] | None = None,
    hooks: bool = False,
) -> bytes:
    settings = [*_SETTINGS, _DURABLY, *([] if hooks else [f"core.hooksPath={os.devnull}"])]
    # A user's hook may rely on patterns and on the user's language.
    fixed = {} if hooks else _FIXED | {"GIT_LITERAL_PATHSPECS": "1"}
    try:
        done = subprocess.run(
            _command(settings, arguments),
            cwd=cwd,
            input=stdin,
            capture_output=True,
            env=without_redirection(os.environ) | fixed | dict(environment or {}),
            pass_fds=[file.fileno() for file in _held.get() if not file.closed],
            # Ctrl-C must not stop git halfway.
            start_new_session=not hooks,
        )
    except OSError as error:
        if error.filename == "git":
            raise GitError("There is no program git. Install it first.") from None
        raise GitError(f"Cannot run git in {cwd}: {error.strerror}.") from None
    if done.returncode:
        raise _failure(arguments, done.returncode, done.stderr, done.stdout)
    return done.stdout


def _command(settings: Sequence[str], arguments: Sequence[str | Path]) -> list[str | Path]:
    return ["git", *(word for setting in settings for word in ("-c", setting)), *arguments]


def _failure(arguments: Sequence[str | Path], status: int, stderr: bytes, stdout: bytes = b"") -> GitError:
    said = (stderr or stdout).decode(errors="replace").strip() or f"exit status {status}"
    return GitError(f"git {arguments[0]}: {said}", exit_status=status, stdout=_text(stdout))


def _text(printed: bytes) -> str:
    return os.fsdecode(printed).removesuffix("\n")
