"""Every URL of the admin, found in its URL table."""

from collections import defaultdict
from types import SimpleNamespace

from django.contrib import admin
from django.urls import URLResolver, resolve

from tests.admin.desk import url
from tests.admin.furnishing import MARK

# Pages that show more when their address asks for it.
QUERIES = {"search": {"q": MARK}, "portal_event_activity": {"period": "month"}}


def patterns(urls=None):
    for one in admin.site.urls[0] if urls is None else urls:
        if isinstance(one, URLResolver):
            yield from patterns(one.url_patterns)
        elif one.name not in ("login", "logout"):
            yield one


def samples(rows):
    """The oldest and the newest in each state, since each state has its own look."""
    alike = defaultdict(list)
    for row in rows.order_by("pk"):
        alike[tuple(getattr(row, name, None) for name in ("status", "authority", "memory_class"))].append(row)
    return [row for group in alike.values() for row in (group[0], group[-1])]


def paths(person):
    """Every URL and its object. One that takes an id comes with samples of what this person can see."""
    found = {}
    for pattern in patterns():
        if not pattern.pattern.converters:
            found[url(pattern.name)] = None
            continue
        pages = pattern.callback.model_admin
        objects = samples(pages.get_queryset(SimpleNamespace(user=person.user)))
        assert objects, f"Make a {pages.opts.verbose_name} in `Furnished`, so that {pattern.name} is tested."
        found |= {url(pattern.name, one.pk): one for one in objects}
    return found


def fetch(desk, path, **options):
    """With all of its content as `body`, even if it is streamed."""
    answer = desk.client.get(path, QUERIES.get(resolve(path).url_name), **options)
    answer.body = answer.getvalue()
    return answer


def answers_of(desk, person):
    """What each page gives. A URL must be a button, which takes no GET, or open for one of its objects."""
    answers, buttons = {}, set()
    for path in paths(person):
        if (name := resolve(path).url_name) not in buttons:
            answer = fetch(desk, path)
            assert answer.status_code in (200, 302, 404, 405), path
            if answer.status_code == 200:
                answers[path] = answer
            elif answer.status_code == 405:
                buttons.add(name)
    unopened = {pattern.name for pattern in patterns()} - buttons - {resolve(path).url_name for path in answers}
    assert not unopened, f"Nothing in `Furnished` opens {unopened}."
    return answers
