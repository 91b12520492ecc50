"""Ways for a test to be an agent: the official MCP client on either transport, and the `portal` command."""

import json
import os
import pty
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass

import httpx2
from click.testing import CliRunner
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from devtools.servers.portal import PATIENCE_SECONDS, SOURCE_ROOT
from portal.client.cli import main

PORTAL = [sys.executable, "-m", "portal"]


@dataclass
class Agent:
    client: Client

    async def call(self, tool, /, **arguments):
        return await self._call(tool, arguments, fails=False)

    async def refused(self, tool, /, **arguments):
        return await self._call(tool, arguments, fails=True)

    async def tools(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}

    async def _call(self, tool, arguments, fails):
        result = await self.client.call_tool(tool, arguments)
        [content] = result.content
        assert result.is_error == fails, content.text
        assert json.loads(content.text) == result.structured_content
        assert len(content.text) < 20_000
        assert len(content.text.encode()) <= 32_000
        return result.structured_content


@asynccontextmanager
async def mcp_agent(portal, token, transport="http", *, mode="auto", folder=None, dialect=None):
    """`mode="legacy"` speaks the revisions that begin with a handshake."""
    headers = {"Authorization": f"Bearer {token}"}
    async with httpx2.AsyncClient(headers=headers, timeout=PATIENCE_SECONDS, trust_env=False, verify=False) as http:
        if transport == "http":
            server = streamable_http_client(f"{portal.url}/mcp{f'/{dialect}' if dialect else ''}", http_client=http)
        else:
            variables = {"PORTAL_URL": portal.url, "PORTAL_TOKEN": token, "PYTHONPATH": str(SOURCE_ROOT)}
            arguments = [*PORTAL[1:], "mcp", *(["--dialect", dialect] if dialect else [])]
            server = StdioServerParameters(command=PORTAL[0], args=arguments, env=variables, cwd=folder)
        async with Client(server, mode=mode) as client:
            yield Agent(client)


@contextmanager
def dead_port(*, listening=False):
    """The URL of a port of our own that refuses connections, or takes them and never answers."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        yield f"http://127.0.0.1:{port.getsockname()[1]}"


class Shell:
    """The `portal` command with these variables and no others of its own. It runs in this process, for speed."""

    def __init__(self, **variables):
        self.variables = {
            "PORTAL_URL": None,
            "PORTAL_TOKEN": None,
            "PORTAL_PROFILE": None,
            "PORTAL_ROLE": None,
            "CLAUDE_PROJECT_DIR": None,
            **dict.fromkeys(["CLAUDECODE", "CODEX_THREAD_ID", "CURSOR_AGENT", "GEMINI_CLI"]),
        } | variables

    def run(self, *arguments, stdin=None):
        return CliRunner().invoke(main, arguments, input=stdin, env=self.variables, catch_exceptions=False)

    def __call__(self, *arguments, stdin=None, status=0):
        result = self.run(*arguments, stdin=stdin)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    def start(self, *arguments, **options):
        """As a process of its own."""
        variables = {**os.environ, "PYTHONPATH": str(SOURCE_ROOT), **self.variables}
        return subprocess.Popen(
            [*PORTAL, *arguments],
            env={name: value for name, value in variables.items() if value is not None},
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
        )

    def in_terminal(self, *arguments, typed=""):
        ours, theirs = pty.openpty()
        screen = b""
        with self.start(*arguments, stdin=theirs, stdout=theirs, stderr=theirs), open(ours, "r+b", 0) as terminal:  # noqa: PTH123
            os.close(theirs)
            terminal.write(typed.encode())
            with suppress(OSError):  # How Linux says that the other end has closed.
                while block := terminal.read(4096):
                    screen += block
        return screen.decode().replace("\r\n", "\n")
