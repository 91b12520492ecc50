from runs.admin import runs, team

__all__ = ["runs", "team"]
