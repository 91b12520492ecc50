from portal.errors import Conflict


class InAWorktree(Conflict):
    code = "in_a_worktree"


class RunEnded(Conflict):
    code = "run_ended"
