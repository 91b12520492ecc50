"""All that an API tells its callers, and what a later API has lost of it."""

from tests.upgrade.furnishing import answer

# A list, and the pages of each of its rows.
LISTS = {
    "/channels": ["/channels/{id}", "/channels/{id}/deliveries"],
    "/confirmations": ["/confirmations/{id}"],
    "/events": [],
    "/letters": [],
    "/letters?box=all": ["/letters/{id}"],
    "/letters?box=sent": [],
    "/memory": ["/memory/{id}"],
    "/memory/candidates": ["/memory/candidates/{id}"],
    "/projects": ["/projects/{address}"],
    "/search?q=отчёт": [],
    "/search?q=数据库": [],
    "/skills": ["/skills/{name}?project=shop"],
    "/task-letters": [],
    "/tasks": ["/tasks/{id}"],
    "/tokens": [],
}
PAGES = ["/me", "/briefing", "/projects/shop/roles/writer", "/projects/shop/roles/gone"]
# Asking moves these.
_LAST_USE = {"last_seen_at", "last_used_at"}


def read(client, path):
    """With the rows of every page. None if it is refused."""
    response = client.get(path)
    if response.is_client_error:
        return None
    whole = answer(response)
    while following := whole.pop("next", None):
        page = answer(client.get(following))
        whole |= page | {"results": whole["results"] + page["results"]}
    return whole


def read_everything(clients):
    """Each answer by its caller and path. A person, who sees the most, also opens every row."""
    answers = {}
    for caller, client in clients.items():
        for path in [*PAGES, *LISTS]:
            answers[caller, path] = listed = read(client, path)
            for row in listed["results"] if caller == "person" and listed and path in LISTS else []:
                for page in (pattern.format(**row) for pattern in LISTS[path]):
                    answers[caller, page] = read(client, page)
    return {key: value for key, value in answers.items() if value is not None}


def changes(old, new, where):
    """A new field is no change."""
    if isinstance(old, dict) and isinstance(new, dict):
        if "slug" in old and "title" not in old:  # A card's slug spelled out the private title.
            old = old | {"slug": f"task-{old['id']}"}
        for name, value in old.items():
            if name not in new:
                yield f"{where}.{name} is gone"
            elif name not in _LAST_USE or (value and not new[name]):
                yield from changes(value, new[name], f"{where}.{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for place, pair in enumerate(zip(old, new, strict=True)):
            yield from changes(*pair, f"{where}[{place}]")
    elif old != new or type(old) is not type(new):
        yield f"{where} was {old!r}, and is {new!r}"
