def entry(id=1, memory_class="long_term_memory", text="A fact", **fields):
    """As the API lists it."""
    return {
        "id": id,
        "ref": f"m:{id}",
        "class": memory_class,
        "type": "stable_fact",
        "text": text,
        "author": "shop/writer",
        "reviewed_by": None,
        "day": "2026-03-01",
        "scope": "project",
        "task": None,
        "key": None,
        **fields,
    }
