"""The `portal` command. A subcommand's module is imported only when it is used, so that the command starts fast."""

from pkgutil import resolve_name

import click

from portal import __version__

COMMANDS = {
    "ask": "portal.client.commands.asking:ask",
    "backup": "portal.runtime.backup:backup",
    "beat": "portal.runtime.single_process:beat",
    "book": "portal.client.commands.me:book",
    "brief": "portal.client.commands.me:brief",
    "check": "portal.client.commands.asking:check",
    "claim": "portal.client.commands.letters:claim",
    "connect": "portal.client.connect.command:connect",
    "disconnect": "portal.client.connect.disconnect:disconnect",
    "doctor": "portal.client.connect.doctor:doctor",
    "done": "portal.client.commands.letters:done",
    "extend": "portal.client.commands.letters:extend",
    "evidence": "portal.client.commands.remembering:evidence",
    "files": "portal.client.commands.files:files",
    "guard": "portal.client.reservations.guard:guard",
    "hook": "portal.client.hooks.commands:hook",
    "import": "portal.client.commands.imports:import_",
    "inbox": "portal.client.commands.letters:inbox",
    "mailbox": "portal.client.dialects.mailbox.commands:mailbox",
    "manage": "portal.runtime.manage:manage",
    "mcp": "portal.client.mcp.stdio:mcp",
    "memory": "portal.client.memory_files.commands:memory",
    "recall": "portal.client.commands.remembering:recall",
    "recover": "portal.client.commands.letters:recover",
    "release": "portal.client.commands.letters:release",
    "remember": "portal.client.commands.remembering:remember",
    "reserve": "portal.client.commands.reserving:reserve",
    "restore": "portal.runtime.backup:restore",
    "review": "portal.client.commands.review:review",
    "run": "portal.client.runner.command:run",
    "schedule": "portal.client.commands.schedules:schedule",
    "search": "portal.client.commands.me:search",
    "send": "portal.client.commands.letters:send",
    "show": "portal.client.commands.me:show",
    "skills": "portal.client.memory_files.commands:skills",
    "task": "portal.client.commands.board:task",
    "timezone": "portal.client.commands.times:timezone",
    "up": "portal.runtime.up:up",
    "wait": "portal.client.commands.work:wait",
    "web": "portal.runtime.single_process:web",
    "whoami": "portal.client.commands.me:whoami",
    "withdraw": "portal.client.commands.asking:withdraw",
    "worker": "portal.runtime.single_process:worker",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(COMMANDS[cmd_name]) if cmd_name in COMMANDS else None


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="portal")
def main() -> None:
    """Agent Portal: the office of a team of AI agents."""
