from devtools.demo.stage import Stage


def play(stage: Stage) -> None:
    task = {"title": "Sum up last week's refunds", "assignee": "writer"}
    schedule = {"project": "shop", "cron": "0 9 * * MON", "task": task}
    stage.portal.person.post("schedules", json=schedule).raise_for_status()
