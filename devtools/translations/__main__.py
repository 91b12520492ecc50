"""`make messages`: bring every catalogue up to date, and say what is left to translate."""

import shutil
import sys

import click

from devtools.servers.portal import SOURCE_ROOT
from devtools.translations.catalogues import Faulty, catalogues, extract, problems, update


@click.command()
@click.option("--check", is_flag=True, help="Only say what is wrong, and change no file.")
def main(check: bool) -> None:
    if not shutil.which("msgfmt"):
        sys.exit("This needs GNU gettext: apt-get install gettext, or brew install gettext.")
    try:
        marked = extract(SOURCE_ROOT)
        if not check:
            for catalogue in catalogues(SOURCE_ROOT):
                update(catalogue, marked)
    except Faulty as fault:
        sys.exit(str(fault))
    sys.exit("\n".join(problem for one in catalogues(SOURCE_ROOT) for problem in problems(one, marked)) or None)


main()
