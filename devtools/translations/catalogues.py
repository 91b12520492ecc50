"""Extracting, merging, compiling and checking, each by GNU gettext's own programs."""

import gettext
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

SOURCES = ["portal", "messaging", "tasks", "governance", "runs", "templates"]
_LAYOUT = ["--no-wrap", "--add-location=file"]
_PLACEHOLDER = re.compile(r"%\(\w+\)\w|%.|\{\w*\}|</?\w+>")


class Faulty(Exception):
    """With what the program said."""


def catalogues(root: Path) -> list[Path]:
    return sorted(root.glob("portal/locale/*/LC_MESSAGES/django.po"))


def extract(root: Path) -> bytes:
    """Every marked string, as a catalogue with no translations and no date."""
    # From a copy: makemessages writes a scratch file beside each template, and a catalogue into each `locale`.
    with TemporaryDirectory() as scratch:
        for name in SOURCES:
            shutil.copytree(root / name, Path(scratch, name), ignore=shutil.ignore_patterns("locale", "__pycache__"))
        Path(scratch, "locale").mkdir()
        _run(sys.executable, "-P", "-m", "django", "makemessages", "--locale=en", *_LAYOUT, cwd=scratch)
        marked = Path(scratch, "locale/en/LC_MESSAGES/django.po").read_bytes()
    return re.sub(rb'"POT-Creation-Date: .*\n', b"", marked, count=1)


def update(catalogue: Path, marked: bytes) -> None:
    """Add new strings, drop those that are gone, and compile. A reworded one keeps its translation, marked fuzzy."""
    merged = _run("msgmerge", "--quiet", "--previous", *_LAYOUT, catalogue, "-", given=marked)
    catalogue.write_bytes(_run("msgattrib", "--no-obsolete", *_LAYOUT, given=merged))
    catalogue.with_suffix(".mo").write_bytes(_run("msgfmt", "--output-file=-", catalogue))


def problems(catalogue: Path, marked: bytes) -> list[str]:
    try:
        _run("msgcmp", "--no-fuzzy-matching", catalogue, "-", given=marked)
        translations = read(_run("msgfmt", "--check", "--output-file=-", catalogue))
    except Faulty as fault:
        return [str(fault)]
    # msgfmt lets a plural form leave out its number, and knows nothing of markup.
    found = [
        f"{catalogue}: “{translation}” must have the placeholders and tags of “{source}”."
        for source, translation in translations
        if source and sorted(_PLACEHOLDER.findall(source)) != sorted(_PLACEHOLDER.findall(translation))
    ]
    compiled = catalogue.with_suffix(".mo")
    if not compiled.exists() or read(compiled.read_bytes()) != translations:
        found.append(f"{compiled} is out of date. Run `make messages`.")
    return found


def read(compiled: bytes) -> list[tuple[str, str]]:
    """Each source with its translation, or with each plural form. The bytes differ between versions of msgfmt."""
    table = vars(gettext.GNUTranslations(io.BytesIO(compiled)))["_catalog"]
    return [(key if isinstance(key, str) else key[0], translation) for key, translation in table.items()]


def _run(*command: str | Path, given: bytes = b"", cwd: str | None = None) -> bytes:
    # With settings, makemessages would write to their LOCALE_PATHS.
    variables = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    finished = subprocess.run(command, input=given, capture_output=True, cwd=cwd, env=variables)
    if finished.returncode:
        raise Faulty(finished.stderr.decode(errors="replace"))
    return finished.stdout
