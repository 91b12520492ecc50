"""The real settings, with limits on time that a test can outlast."""

from portal import limits
from portal.settings import *  # noqa: F403

limits.HEADER_SECONDS = limits.STALL_SECONDS = 4
limits.IDLE_SECONDS = 6  # httpx keeps a connection for 5 s.
