from governance.models.memory import Bucket, Consolidation, Evidence, Memory
from governance.models.skills import Skill
from governance.models.vocabulary import OPEN_STAGES, STAGES, MemoryClass, Scope, Signal, Source, Status

__all__ = [
    "OPEN_STAGES",
    "STAGES",
    "Bucket",
    "Consolidation",
    "Evidence",
    "Memory",
    "MemoryClass",
    "Scope",
    "Signal",
    "Skill",
    "Source",
    "Status",
]
