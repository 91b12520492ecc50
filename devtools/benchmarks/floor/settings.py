from portal.settings import *  # noqa: F403
from portal.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "devtools.benchmarks.floor"]
ROOT_URLCONF = "devtools.benchmarks.floor.urls"
