def test_memory_is_listed_by_the_type_that_it_began_as(manager):
    handoff = manager.post("memory", type="current_state", text="Stopped at step 3").json()
    manager.post("memory", type="boundary", text="Never deploy on Friday")

    assert len(manager.list("memory", **{"class": "proactive_state"})) == 2
    assert [entry["id"] for entry in manager.list("memory", type="current_state")] == [handoff["id"]]
    assert manager.get("memory", type="handoff").status_code == 400
