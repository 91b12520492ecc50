"""The real settings, with limits on time that a test can outlast."""

import threading

from portal import limits
from portal.settings import *  # noqa: F403

limits.HEADER_SECONDS = limits.STALL_SECONDS = 4
limits.IDLE_SECONDS = 6  # httpx keeps a connection for 5 s.
# A cap on memory counts each thread's stack in full, used or not.
threading.stack_size(2 * 2**20)
