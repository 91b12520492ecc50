from django.urls import path

from tasks.api import letters, signals, views

urlpatterns = [
    path("me/signals", signals.Signals.as_view()),
    path("task-letters", letters.TaskLetterList.as_view()),
    path("tasks", views.TaskList.as_view()),
    path("tasks/claim", views.ClaimNextTask.as_view()),
    path("tasks/<task_id>", views.TaskDetail.as_view()),
    path("tasks/<task_id>/claim", views.ClaimTask.as_view()),
    path("tasks/<task_id>/extend", views.ExtendTask.as_view()),
    path("tasks/<task_id>/release", views.ReleaseTask.as_view()),
    path("tasks/<task_id>/complete", views.CompleteTask.as_view()),
    path("tasks/<task_id>/block", views.BlockTask.as_view()),
    path("tasks/<task_id>/approve", views.ApproveTask.as_view()),
    path("tasks/<task_id>/reject", views.RejectTask.as_view()),
    path("tasks/<task_id>/accept", views.AcceptTask.as_view()),
    path("tasks/<task_id>/return", views.ReturnTask.as_view()),
    path("tasks/<task_id>/unblock", views.UnblockTask.as_view()),
    path("tasks/<task_id>/cancel", views.CancelTask.as_view()),
]
