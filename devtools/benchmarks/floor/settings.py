from portal import limits
from portal.settings import *  # noqa: F403
from portal.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "devtools.benchmarks.floor"]
ROOT_URLCONF = "devtools.benchmarks.floor.urls"

# On a slow machine, 5,000 waits take longer to begin than the first of them may last.
limits.WAIT_SECONDS = 300
