from django.urls import path

from runs.api import permissions, runner, runs, transcripts

urlpatterns = [
    path("runs", runs.RunList.as_view()),
    path("runs/start", runner.StartRun.as_view()),
    path("runs/<run_id>", runs.RunDetail.as_view()),
    path("runs/<run_id>/stop", runs.StopRun.as_view()),
    path("runs/<run_id>/heartbeat", runner.RenewRun.as_view()),
    path("runs/<run_id>/end", runner.EndRun.as_view()),
    path("runs/<run_id>/transcript", transcripts.Transcript.as_view()),
    path("runs/<run_id>/permissions", permissions.AskPermission.as_view()),
    path("permissions", permissions.StandingList.as_view()),
    path("permissions/<permission_id>", permissions.StandingDetail.as_view()),
]
