"""`make messages`: bring every catalogue up to date, and say what is left to translate."""

import shutil
import sys

from devtools.servers.portal import SOURCE_ROOT
from devtools.translations.catalogues import Faulty, catalogues, extract, problems, update

if not shutil.which("msgfmt"):
    sys.exit("This needs GNU gettext: apt-get install gettext, or brew install gettext.")
try:
    marked = extract(SOURCE_ROOT)
    for catalogue in catalogues(SOURCE_ROOT):
        update(catalogue, marked)
except Faulty as fault:
    sys.exit(str(fault))
sys.exit("\n".join(problem for one in catalogues(SOURCE_ROOT) for problem in problems(one, marked)) or None)
