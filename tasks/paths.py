"""Paths in a project's repository: how one is spelled, and when two overlap.

Two paths overlap exactly when a key that one holds is a key that the other wants. So an overlap is found by equality
in an index, with no pattern, no collation and no scan.
"""

import re
from collections.abc import Iterable, Sequence
from hashlib import blake2b

from django.utils.translation import gettext as _

from portal import limits
from portal.errors import Invalid
from portal.text.checks import require_line
from portal.text.spelling import normalized

_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]|~[/\\]")
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f]")


def clean_paths(written: Sequence[str]) -> list[str]:
    """Each once, in its one spelling. The whole repository is `.`."""
    if len(written) > limits.PATHS:
        raise Invalid.field("paths", _("Give at most %(limit)s paths, or their folder.") % {"limit": limits.PATHS})
    for path in written:
        require_line("paths", path, limit=limits.PATH_CHARS)
        if problem := _problem_of(path):
            raise Invalid.field("paths", f"{path!r}: {problem}")
    return list(dict.fromkeys("/".join(_parts(path)) or "." for path in written))


def keys_held(project_id: int, paths: Iterable[str]) -> set[int]:
    """The path itself, and that there is something below each of its folders."""
    return _keys(project_id, paths, own="at", of_folders="below")


def keys_wanted(project_id: int, paths: Iterable[str]) -> set[int]:
    """The path itself, each of its folders, and anything below it."""
    paths = list(paths)
    return _keys(project_id, paths, own="at", of_folders="at") | _keys(project_id, paths, own="below")


def _keys(project_id: int, paths: Iterable[str], *, own: str, of_folders: str = "") -> set[int]:
    places = set()
    for parts in map(_parts, paths):
        places.add((own, *parts))
        if of_folders:
            places.update((of_folders, *parts[:depth]) for depth in range(min(len(parts), limits.PATH_DEPTH + 1)))
    digests = (blake2b(f"{project_id}/{'/'.join(place)}".encode(), digest_size=8).digest() for place in places)
    return {int.from_bytes(digest, signed=True) for digest in digests}


def _parts(path: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", normalized(path, "NFC")) if part not in ("", ".")]


def _problem_of(path: str) -> str | None:
    parts = _parts(path)
    if _ABSOLUTE.match(path) or ".." in parts:
        return _("Write it from the repository’s root and without “..”, as in src/app.py.")
    if "*" in path or "?" in path:
        return _("Wildcards are not read. Name the folder, or each file.")
    if _CONTROL.search(path):
        return _("Remove the control character.")
    if len(parts) > limits.PATH_DEPTH:
        return _("It is more than %(limit)s folders deep. Name a folder above it.") % {"limit": limits.PATH_DEPTH}
    return None
