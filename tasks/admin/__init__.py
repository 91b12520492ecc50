from tasks.admin import activity, pages, queue

__all__ = ["activity", "pages", "queue"]
