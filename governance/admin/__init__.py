from governance.admin import lists, memory

__all__ = ["lists", "memory"]
