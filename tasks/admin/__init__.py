from tasks.admin import pages, queue

__all__ = ["pages", "queue"]
