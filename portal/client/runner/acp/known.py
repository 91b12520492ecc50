"""How each program is started, and where it differs from the others."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Program:
    command: tuple[str, ...] = ()
    package: str = ""
    # Its name in the answer to `initialize`.
    calls_itself: str = ""
    # The mode in which it asks the client.
    mode: str | None = None
    # It gives a shell command as the call's title, and nowhere else. In another program a title may be any words.
    command_is_the_title: bool = False
    # It writes a call's `rawInput` itself. In another program that is the model's, which could name any server there.
    input_names_the_server: bool = False
    # It edits the folder without asking, so an edit that it does ask about reaches further.
    edits_unasked: bool = False
    # It drops a cancelled turn's calls from the conversation, and does not say what the turn spent.
    forgets_a_cancelled_turn: bool = False
    # It puts a server's variables on a command line, which every user can read. Its servers inherit the token anyway.
    shows_server_variables: bool = False


KNOWN = {
    "claude-code": Program(
        command=("claude-agent-acp",),
        package="@agentclientprotocol/claude-agent-acp",
        calls_itself="@agentclientprotocol/claude-agent-acp",
        # In `acceptEdits` it would run `rm` unasked, and edit the other programs' settings.
        mode="default",
        shows_server_variables=True,
    ),
    "codex": Program(
        command=("codex-acp",),
        package="@agentclientprotocol/codex-acp",
        calls_itself="@agentclientprotocol/codex-acp",
        mode="workspace-write",
        input_names_the_server=True,
        edits_unasked=True,
    ),
    "gemini": Program(
        command=("gemini", "--acp"),
        package="@google/gemini-cli",
        calls_itself="gemini-cli",
        mode="default",
        command_is_the_title=True,
        forgets_a_cancelled_turn=True,
    ),
}
_ASKING_NOBODY = {"auto", "yolo", "bypasspermissions", "dontask", "fullaccess", "agentfullaccess", "autoapprove"}


def recognised(name: str | None) -> Program:
    return next((program for program in KNOWN.values() if program.calls_itself == name), Program())


def asks_nobody(mode: str) -> bool:
    """The protocol does not say what a mode does, so this goes by the names that programs use."""
    return "".join(filter(str.isalpha, mode.lower())) in _ASKING_NOBODY
