"""The operations behind each command and MCP tool, and every deliberate difference from them.

`portal task VERB` stands for the operation `VERB_task`, and so does each `action` of the tool `update_task`.
"""

from typing import NamedTuple


class Face(NamedTuple):
    """One command or tool. Each is a string of names."""

    operations: str
    # Fields of those operations that it does not offer.
    lacks: str = ""
    # Its own arguments, which are no field of theirs. `ref` is always one.
    adds: str = ""


# A command follows `cursor` by itself. `source` is --file, and `words` become `q`.
COMMANDS = {
    "ask": Face("ask get_confirmation", adds="source"),
    "book": Face("list_projects", lacks="archived cursor limit q", adds="words"),
    "brief": Face("briefing", adds="as_text"),
    "check": Face("get_confirmation"),
    "claim": Face("claim_letters", lacks="max_bytes"),  # A pipe has no limit to fit.
    "done": Face("finish_letter"),
    "evidence": Face("add_evidence", adds="source"),
    "extend": Face("extend_letter"),
    "files get": Face("download_file", adds="path"),
    "files put": Face("upload_file", lacks="file", adds="name path"),
    "import": Face("run_import", lacks="file", adds="path"),
    "inbox": Face("list_letters", lacks="cursor"),
    "memory import": Face("import_memory", lacks="items role scope", adds="path type"),  # The file gives these.
    "memory conflicts": Face("list_memory_conflicts", lacks="cursor limit"),  # All that wait.
    "memory erase": Face("erase_memory"),
    "memory promote": Face("promote_memory", adds="source"),
    "memory replace": Face("replace_memory", adds="source"),
    "memory restore": Face("restore_memory"),
    "memory retire": Face("retire_memory"),
    "memory settle": Face("settle_memory_conflict"),
    "recall": Face("recall recall_by_relevance", lacks="cursor q", adds="words"),
    "recover": Face("recover_letters"),
    "release": Face("release_letter"),
    "remember": Face("remember route_memory", adds="dry_run external"),
    "reserve": Face("reserve list_reservations release_reservation", lacks="cursor limit", adds="release"),
    "review list": Face("list_confirmations", lacks="cursor limit status urgent"),  # All that are pending.
    "review respond": Face("decide", lacks="decision", adds="answer"),
    "review revoke": Face("revoke_confirmation"),
    # Options such as --title make up `task`.
    "schedule create": Face("create_schedule create_task", lacks="attachments cites parent slug task", adds="source"),
    "schedule delete": Face("remove_schedule"),
    "schedule edit": Face(
        "update_schedule edit_task", lacks="attachments cites paused revision slug task", adds="clear source"
    ),
    "schedule list": Face("list_schedules", lacks="cursor"),
    "schedule pause": Face("update_schedule", lacks="cron paused task"),
    "schedule resume": Face("update_schedule", lacks="cron paused task"),
    "schedule show": Face("get_schedule"),
    "search": Face("search", lacks="cursor q", adds="words"),
    "send": Face("send_letter", lacks="from", adds="source words"),  # The token says who is speaking.
    "show": Face("get_letter get_task get_confirmation get_memory get_run get_reservation", lacks="wait"),
    # SKILL.md gives these.
    "skills check": Face("check_skill", lacks="adapter never_long_term types write_rules", adds="path"),
    "skills register": Face("register_skill", lacks="adapter never_long_term types write_rules", adds="path"),
    "task block": Face("block_task", adds="source"),
    "task claim": Face("claim_task claim_next_task"),
    "task complete": Face("complete_task", adds="base source"),
    "task create": Face("create_task", adds="source"),
    "task edit": Face("edit_task", adds="clear source"),
    "task list": Face("list_tasks", lacks="cursor"),
    "task note": Face("note_task", adds="source"),
    "task plan": Face("plan_task", lacks="tasks", adds="source"),
    "task show": Face("get_task"),
    "wait": Face("my_work", lacks="wait", adds="seconds"),
    "whoami": Face("me"),
    "withdraw": Face("withdraw"),
}

# These run or connect something, or speak another tool's language. None translates one operation.
OTHER_COMMANDS = [
    *("backup", "beat", "manage", "restore", "run", "up", "web", "worker"),
    *("connect", "disconnect", "doctor", "guard", "hook", "mcp", "mailbox", "memory pull"),
    "timezone",  # One field of a project, to read or to set.
]

# Every argument costs each agent context, so a tool leaves out rare filters and what only a person would give.
TOOLS = {
    "add_evidence": Face("add_evidence"),
    "address_book": Face("list_projects", lacks="archived limit"),
    "ask_human": Face("ask get_confirmation"),
    "block_task": Face("block_task"),
    "briefing": Face("briefing", lacks="role"),
    "check_confirmation": Face("get_confirmation"),
    "claim_letters": Face("claim_letters", lacks="max_bytes only"),
    "claim_task": Face("claim_task claim_next_task", lacks="finish_notices"),  # It always does.
    "complete_task": Face("complete_task", adds="base"),
    "create_task": Face("create_task"),
    "finish_letter": Face("finish_letter release_letter extend_letter", adds="action refs"),
    "get": Face(
        "get_letter get_task get_confirmation get_memory get_run get_reservation download_file",
        lacks="wait",
        adds="field offset",
    ),
    "list_tasks": Face("list_tasks", lacks="holder"),
    "plan_task": Face("plan_task"),
    "put_file": Face("upload_file", lacks="file", adds="name path text"),
    "recall": Face("recall recall_by_relevance", lacks="for_task key project role task type"),
    "remember": Face("remember", lacks="project role"),
    "reserve": Face("reserve list_reservations release_reservation", lacks="cursor limit project", adds="release"),
    "search": Face("search", lacks="cursor"),
    "send_letter": Face("send_letter", lacks="from"),
    "update_task": Face("", lacks="attachments escalation finish_notices review revision slug", adds="action clear"),
}

# Operations that an agent may call and that neither a command nor a tool stands for. A person's are in the admin.
ONLY_IN_REST = [
    "my_signals",  # The hooks call it.
    *("start_run", "renew_run", "end_run", "list_runs"),  # The runner calls these, and people read them in the admin.
    *("my_changes", "change_task", "land_task"),  # The runner reports changes and lands them.
    "ask_permission",  # The runner relays its program's question.
    "add_to_transcript",  # The runner sends what its agent says and does.
    "list_task_notes",  # A task carries its latest notes.
    "list_task_letters",  # A dialect calls it.
    *("get_project", "get_role"),  # The address book lists both.
    *("list_candidates", "get_candidate", "list_skills", "get_skill"),  # These are reviewed in the admin.
]

# Those that have a command but no tool.
NOT_IN_MCP = [
    *("me", "my_work", "list_letters", "list_confirmations"),  # The briefing and the claims tell the same.
    *("import_memory", "route_memory", "check_skill", "register_skill"),  # Setting up, from a shell.
    *("recover_letters", "withdraw"),  # A lease and a question both run out by themselves.
]
