from governance.models.memory import Bucket, Candidate, Consolidation, Evidence, Memory, MemoryConflict, PastMemory
from governance.models.recall import EntryTerms, Posting
from governance.models.skills import Skill
from governance.models.vocabulary import OPEN_STAGES, STAGES, MemoryClass, Scope, Signal, Source, Status

__all__ = [
    "OPEN_STAGES",
    "STAGES",
    "Bucket",
    "Candidate",
    "Consolidation",
    "EntryTerms",
    "Evidence",
    "Memory",
    "MemoryClass",
    "MemoryConflict",
    "PastMemory",
    "Posting",
    "Scope",
    "Signal",
    "Skill",
    "Source",
    "Status",
]
