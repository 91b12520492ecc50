from tests.e2e.runs.acp_desk import acp  # noqa: F401
