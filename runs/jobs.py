from celery import shared_task

from runs.services import leases, transcripts, worktrees


@shared_task
def recover_lost_runs() -> None:
    leases.recover_lost_runs()
    leases.keep_waiting_runs()
    worktrees.notice_stranded_changes()


@shared_task
def forget_old_transcripts() -> None:
    transcripts.forget_old_transcripts()
