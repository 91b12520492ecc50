from tasks.models.history import LostClaim, Note, Remark, Report, ReportKind
from tasks.models.schedules import Schedule
from tasks.models.tasks import ApprovalRequest, Dependency, Review, Task, TaskStatus

__all__ = [
    "ApprovalRequest",
    "Dependency",
    "LostClaim",
    "Note",
    "Remark",
    "Report",
    "ReportKind",
    "Review",
    "Schedule",
    "Task",
    "TaskStatus",
]
