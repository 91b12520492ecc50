from governance.models.memory import Bucket, Candidate, Consolidation, Evidence, Memory, MemoryConflict, PastMemory
from governance.models.skills import Skill
from governance.models.vocabulary import OPEN_STAGES, STAGES, MemoryClass, Scope, Signal, Source, Status

__all__ = [
    "OPEN_STAGES",
    "STAGES",
    "Bucket",
    "Candidate",
    "Consolidation",
    "Evidence",
    "Memory",
    "MemoryClass",
    "MemoryConflict",
    "PastMemory",
    "Scope",
    "Signal",
    "Skill",
    "Source",
    "Status",
]
