import asyncio
from contextlib import nullcontext, suppress
from pathlib import Path

import click

from portal.client import identity
from portal.client.errors import Refused
from portal.client.mcp import table


@click.command()
@click.option("--dialect", type=click.Choice(list(table.DIALECTS)), default="portal", help="Another tool's names.")
@click.option("--profile", metavar="CLIENT", help="Which of this folder's connected clients to be.")
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="The agent's working folder, if it is not the current one.",
)
def mcp(dialect: str, profile: str | None, folder: Path) -> None:
    """Serve the portal's tools to an MCP client over standard input and output."""
    role = identity.Lasting(name=profile, folder=folder)
    with suppress(Refused):  # Each call says what is wrong.
        role.find()

    from portal.client.mcp.api import Remote
    from portal.client.mcp.server import build, serve_stdio

    server = build(table.load(dialect), lambda ctx: nullcontext(Remote(role.find(), folder)), local=True)
    asyncio.run(serve_stdio(server))
