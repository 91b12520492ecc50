from runs.admin import permissions, runs, team

__all__ = ["permissions", "runs", "team"]
