"""Keeps a program's local settings out of git, by the repository's private ignore rules."""

from portal.client.connect import entries, git
from portal.client.connect.changes import Setup
from portal.client.connect.clients import CLIENTS


def local_files(setup: Setup) -> list[str]:
    """Only Claude Code has local settings. The other programs' files are the user's to commit or ignore."""
    if setup.name != "claude-code":
        return []
    client = CLIENTS[setup.name]
    servers = setup.file(setup.folder / client.settings).read([client.servers_key], dict).values()
    names = [client.hooks] if client.hooks and setup.file(setup.folder / client.hooks).get([]) else []
    # With other servers in it, the file is one that the user may mean to commit.
    if servers and all(map(entries.is_ours, servers)) and any(map(entries.names_a_path, servers)):
        names.append(client.settings)
    return names


def install(setup: Setup) -> None:
    for path, line in filter(None, (git.exclusion(setup.folder, name) for name in local_files(setup))):
        text = setup.changes.text(path) or ""
        if line not in text.splitlines():
            added = f"{line}\n" if text[-1:] in ("", "\n") else f"\n{line}"
            setup.write(path, text + added)
            setup.note("excluded", path, line)


def uninstall(setup: Setup) -> None:
    for path, line in setup.noted("excluded"):
        lines = (setup.changes.text(path) or "").split("\n")
        if line in lines:
            lines.remove(line)
            setup.changes.texts[path] = "\n".join(lines)
