from tests.e2e.runs.acp_desk import acp  # noqa: F401
from tests.e2e.runs.git_desk import checkout, git_desk  # noqa: F401
