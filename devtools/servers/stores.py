"""Throwaway PostgreSQL, PgBouncer, Redis and S3 servers on loopback, for tests, the benchmark and the chaos run."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import httpx
import psycopg
import redis

from devtools.servers.portal import PATIENCE_SECONDS, eventually


class MissingProgram(Exception):
    """Its message says how to get it."""


class _Server:
    """Use it as a context manager. After `stop` or `kill`, `start` brings it back on the same data and port."""

    program: str
    advice: str

    def __init__(self) -> None:
        self.path = self.find()
        self.folder = Path(tempfile.mkdtemp(prefix=f"portal-{self.program}-"))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.as_user: dict[str, Any] = {}
        self.process: subprocess.Popen[bytes] | None = None

    @classmethod
    def find(cls) -> Path:
        # Debian keeps PostgreSQL's server and PgBouncer off a user's PATH.
        versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        folders = [os.environ["PATH"], *map(str, versions), "/usr/sbin"]
        if found := shutil.which(cls.program, path=os.pathsep.join(folders)):
            return Path(found).resolve()
        raise MissingProgram(f"{cls.program} is not on the PATH. To get it: {cls.advice}")

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self) -> Self:
        def running() -> bool:
            # Just after a kill it may refuse to start, until the kernel has cleared away the old processes.
            if self.process is None or self.process.poll() is not None:
                with (self.folder / "log").open("a") as log:
                    self.process = subprocess.Popen(
                        self.command(), cwd=self.folder, stdout=log, stderr=log, process_group=0, **self.as_user
                    )
            return self.answers()

        eventually(running)
        return self

    def stop(self) -> None:
        if self.process:
            self.process.send_signal(signal.SIGINT)
            self.process.wait(PATIENCE_SECONDS)

    def kill(self) -> None:
        """`kill -9` it, and every process that it started."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGSTOP)
            children = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True, text=True).stdout
            for pid in [self.process.pid, *map(int, children.split())]:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            self.process.wait()

    def give_up_root(self) -> None:
        """For a program that refuses to run as root."""
        if os.geteuid() == 0:
            self.as_user = {"user": "nobody"}
            shutil.chown(self.folder, "nobody")

    def command(self) -> list[str]:
        raise NotImplementedError

    def answers(self) -> bool:
        raise NotImplementedError


class Postgres(_Server):
    """With PostgreSQL's own defaults, so every commit is synced."""

    program, advice = "postgres", "apt-get install postgresql"

    def __init__(self) -> None:
        super().__init__()
        self.give_up_root()
        options = ["--username=portal", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync", "data"]
        initdb = [str(self.path.with_name("initdb")), *options]
        subprocess.run(initdb, cwd=self.folder, check=True, capture_output=True, **self.as_user)
        self.url = f"postgresql://portal@127.0.0.1:{self.port}/postgres"

    def command(self) -> list[str]:
        return [str(self.path), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]

    def answers(self) -> bool:
        return answers_queries(self.url)


class PgBouncer(_Server):
    """In session mode, in front of every database of a PostgreSQL, with the settings that the manual gives."""

    program, advice = "pgbouncer", "apt-get install pgbouncer"

    def __init__(self, postgres: Postgres) -> None:
        super().__init__()
        self.give_up_root()
        self.url = f"postgresql://portal@127.0.0.1:{self.port}/postgres"
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=portal\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = session\ndefault_pool_size = 80\nquery_wait_timeout = 5\nserver_login_retry = 1\n"
            # A database cannot be dropped or copied while the pool holds a connection to it.
            "server_idle_timeout = 1\n"
        )

    def command(self) -> list[str]:
        return [str(self.path), "pgbouncer.ini"]

    def stop(self) -> None:
        self.kill()  # Asked politely, it waits for its clients.

    def answers(self) -> bool:
        return answers_queries(self.url)


def answers_queries(url: str) -> bool:
    with suppress(psycopg.OperationalError), psycopg.connect(url) as connection:
        return bool(connection.execute("SELECT 1").fetchone())
    return False


def new_database(server_url: str) -> str:
    """Make an empty database, and return its URL."""
    name = f"portal_{secrets.token_hex(4)}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server_url.rpartition('/')[0]}/{name}"


class Redis(_Server):
    """It keeps nothing on disk, since the portal trusts it with nothing."""

    program, advice = "redis-server", "apt-get install redis-server"

    @property
    def url(self) -> str:
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self) -> list[str]:
        # By name: one binary serves several programs, and looks at what it was called.
        return [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def answers(self) -> bool:
        with suppress(redis.ConnectionError), redis.Redis.from_url(self.url) as client:
            return bool(client.ping())
        return False


class S3(_Server):
    """moto's server, with one empty bucket after each start."""

    program, advice = "moto_server", "pip install --requirement requirements.txt"

    @classmethod
    def find(cls) -> Path:
        return Path(sys.executable)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def variables(self) -> dict[str, str]:
        """A portal with these keeps its attachments here, and looks for no credentials and no other host."""
        keys = {"access_key": "dummy", "secret_key": "dummy", "region_name": "us-east-1"}
        options = {"bucket_name": "portal", "endpoint_url": self.url, **keys}
        return {
            "PORTAL_STORAGE": json.dumps({"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}),
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "127.0.0.1",
        }

    def command(self) -> list[str]:
        return [str(self.path), "-m", "moto.server", "--host", "127.0.0.1", "--port", str(self.port)]

    def answers(self) -> bool:
        with suppress(httpx.TransportError):
            return httpx.put(f"{self.url}/portal", trust_env=False, timeout=PATIENCE_SECONDS).is_success
        return False


@contextmanager
def large_setup(postgres_url: str | None = None) -> Iterator[dict[str, str]]:
    """The variables for a portal on an empty database and a Redis of its own. With no URL it starts PostgreSQL."""
    with ExitStack() as stack:
        database = new_database(postgres_url or stack.enter_context(Postgres()).url)
        yield {"PORTAL_DATABASE_URL": database, "PORTAL_BROKER_URL": stack.enter_context(Redis()).url}


if __name__ == "__main__":
    try:
        Postgres.find()
        Redis.find()
    except MissingProgram as missing:
        raise SystemExit(f"The tests on PostgreSQL and Redis cannot run: {missing}") from None
