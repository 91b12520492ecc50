"""`portal up`. This process only watches the others, so it stays small by importing no Django."""

import fcntl
import os
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import click

from portal.conf.data_folder import data_folder
from portal.runtime.manage import typed_command, unusable_folder
from portal.runtime.supervisor import Child, Supervisor

LOOPBACK_OF_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def address_options(command: Callable[..., None]) -> Callable[..., None]:
    host = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
    port = click.option("--port", default=8420, show_default=True, type=click.IntRange(0, 65535), help="0: a free one.")
    return host(port(command))


@click.command()
@address_options
def up(host: str, port: int) -> None:
    """Run the portal: web server, worker and beat."""
    with ExitStack() as stack:
        try:
            home = data_folder()
            lock = stack.enter_context(_sole_use_of(home))
        except OSError as error:
            raise unusable_folder(error) from error
        listener = stack.enter_context(listen(host, port))
        bound, port = listener.getsockname()[:2]
        environment = {
            **address_settings(bound if bound in LOOPBACK_OF_WILDCARD else host, port),
            **{name: value for name, value in os.environ.items() if value or not name.startswith("PORTAL_")},
            "PORTAL_HOME": str(home),
            "PORTAL_TYPED_COMMAND": typed_command(),
            # Children find the same code as this process, whatever lies in the folder that the user is in.
            "PYTHONPATH": os.pathsep.join(sys.path),
        }

        def child(name: str, *arguments: str, shared: tuple[int, ...] = ()) -> Child:
            command = [sys.executable, "-P", "-u", "-m", "portal.runtime.processes", name, *arguments]
            return Child(name, command, environment, folder=home, shared=(lock, *shared))

        supervisor = stack.enter_context(Supervisor())
        if not supervisor.finish(child("prepare", typed_command())):
            sys.exit(0 if supervisor.stopping else 1)
        # The socket stays open here, so a request that comes while the web server restarts waits and is served.
        web = child("web", str(listener.fileno()), shared=(listener.fileno(),))
        supervisor.keep(web, child("worker"), child("beat"))
        supervisor.watch(until=lambda: web.failures > 2 or _is_healthy(LOOPBACK_OF_WILDCARD.get(bound, bound), port))
        if web.failures > 2:
            raise click.ClickException("The web server cannot start. The cause is above.")
        if not supervisor.stopping:
            _greet(environment["PORTAL_PUBLIC_URL"].rstrip("/"), home)
        supervisor.watch()


def address_settings(host: str, port: int) -> dict[str, str]:
    """The settings that follow from the address, where the user has set none."""
    if os.environ.get("PORTAL_PUBLIC_URL"):
        return {}
    if host in LOOPBACK_OF_WILDCARD:
        # Others may know this machine by any of its names and addresses.
        return {"PORTAL_PUBLIC_URL": f"http://{socket.gethostname().lower()}:{port}", "PORTAL_ALLOWED_HOSTS": "*"}
    return {"PORTAL_PUBLIC_URL": f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"}


@contextmanager
def _sole_use_of(home: Path) -> Iterator[int]:
    """Lock the data folder, and yield a second lock for the children to hold. The kernel frees both at death."""
    with (home / "up.lock").open("a") as own, (home / "children.lock").open("a") as inherited:
        try:
            fcntl.flock(own, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise click.ClickException(
                f"A portal is already running on {home}. Stop it, or set PORTAL_HOME to another folder."
            ) from None
        # The children of a killed `portal up` keep its port for the moment that they need to stop.
        fcntl.flock(inherited, fcntl.LOCK_EX)
        yield inherited.fileno()


def listen(host: str, port: int) -> socket.socket:
    advice = "Choose another with --port or --host."
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
        return socket.create_server(address, family=family, backlog=2048)
    except (socket.gaierror, UnicodeError) as error:
        raise click.ClickException(f"Cannot find the host {host!r}. Give --host an address of this machine.") from error
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise click.ClickException(f"Cannot listen on {host}, port {port}: {cause}. {advice}") from error


def _is_healthy(host: str, port: int) -> bool:
    try:
        with closing(HTTPConnection(host, port, timeout=0.5)) as connection:
            connection.request("GET", "/healthz", headers={"Host": "localhost"})
            return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False


def _greet(url: str, home: Path) -> None:
    click.echo(
        f"Agent Portal is running at {click.style(url, bold=True)}\n"
        f'Next: sign in at {url}/admin/ and choose "Connect an agent".\n'
        f"Its data is in {home}. Ctrl-C stops it."
    )
