from django.urls import path

from governance.api import briefing, candidates, memory, recall, retiring, skills

urlpatterns = [
    path("briefing", briefing.Briefing.as_view()),
    path("memory", memory.MemoryList.as_view()),
    path("memory/recall", recall.Recall.as_view()),
    path("memory/route", memory.RouteMemory.as_view()),
    path("memory/import", memory.ImportMemory.as_view()),
    path("memory/candidates", candidates.CandidateList.as_view()),
    path("memory/candidates/<memory_id>", candidates.CandidateDetail.as_view()),
    path("memory/candidates/<memory_id>/evidence", candidates.AddEvidence.as_view()),
    path("memory/candidates/<memory_id>/promote", candidates.PromoteCandidate.as_view()),
    path("memory/candidates/<memory_id>/keep", candidates.KeepCandidate.as_view()),
    path("memory/candidates/<memory_id>/discard", candidates.DiscardCandidate.as_view()),
    path("memory/candidates/<memory_id>/restore", candidates.RestoreCandidate.as_view()),
    path("memory/conflicts", retiring.ConflictList.as_view()),
    path("memory/<memory_id>", memory.MemoryDetail.as_view()),
    path("memory/<memory_id>/promote", memory.PromoteMemory.as_view()),
    path("memory/<memory_id>/retire", retiring.RetireMemory.as_view()),
    path("memory/<memory_id>/replace", retiring.ReplaceMemory.as_view()),
    path("memory/<memory_id>/restore", retiring.RestoreMemory.as_view()),
    path("memory/<memory_id>/settle", retiring.SettleConflict.as_view()),
    path("memory/<memory_id>/erase", retiring.EraseMemory.as_view()),
    path("skills", skills.SkillList.as_view()),
    path("skills/<name>", skills.SkillDetail.as_view()),
    path("skills/<name>/check", skills.CheckSkill.as_view()),
]
