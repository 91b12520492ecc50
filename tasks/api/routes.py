from django.urls import path

from tasks.api import actions, changes, letters, notes, plans, reservations, schedules, signals, views
from tasks.moves import MOVES

urlpatterns = [
    path("me/changes", changes.MyChanges.as_view()),
    path("me/signals", signals.Signals.as_view()),
    path("reservations", reservations.ReservationList.as_view()),
    path("reservations/<reservation_id>", reservations.ReservationDetail.as_view()),
    path("reservations/<reservation_id>/release", reservations.ReleaseReservation.as_view()),
    path("schedules", schedules.ScheduleList.as_view()),
    path("schedules/<schedule_id>", schedules.ScheduleDetail.as_view()),
    path("task-letters", letters.TaskLetterList.as_view()),
    path("tasks", views.TaskList.as_view()),
    path("tasks/plan", plans.MakePlan.as_view()),
    path("tasks/claim", views.ClaimNextTask.as_view()),
    path("tasks/<task_id>", views.TaskDetail.as_view()),
    path("tasks/<task_id>/notes", notes.TaskNotes.as_view()),
    *(path(f"tasks/<task_id>/{move.action}", actions.view_of(move).as_view()) for move in MOVES if move.action),
]
