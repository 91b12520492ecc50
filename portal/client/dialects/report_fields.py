"""The optional parts of a report, any of which a project may require."""

from portal.client.mcp.table import Arg

_PART = Arg(or_list=True)
COMPLETION_FIELDS = dict.fromkeys(
    ("deliverables", "evidence", "version", "deadline_status", "self_review", "owner_confirmation"), _PART
)
BLOCKED_FIELDS = dict.fromkeys(("tried", "missing_input", "suggested_role", "impact", "resume_when"), _PART)
