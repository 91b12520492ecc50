from tasks.models.history import Remark, Report, ReportKind
from tasks.models.tasks import ApprovalRequest, Dependency, Review, Task, TaskStatus

__all__ = ["ApprovalRequest", "Dependency", "Remark", "Report", "ReportKind", "Review", "Task", "TaskStatus"]
