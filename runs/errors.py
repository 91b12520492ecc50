from portal.errors import Conflict, Forbidden


class RunnerOnly(Forbidden):
    code = "runner_only"


class RunEnded(Conflict):
    code = "run_ended"
