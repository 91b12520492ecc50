from tasks.admin import activity, pages, queue, schedules

__all__ = ["activity", "pages", "queue", "schedules"]
