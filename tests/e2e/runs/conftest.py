from tests.e2e.runs.acp_desk import acp  # noqa: F401
from tests.e2e.runs.landing_desk import checkout, landing_desk  # noqa: F401
