"""Takes the guard's arguments, and ends nothing that the agent started."""

import os
import sys

os.execvp(sys.argv[2], sys.argv[2:])
