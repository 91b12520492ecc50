from runs.models import RunnerState
from tests.runs.desk import start


def get_nowhere(person, agent, error):
    """Fail until the portal pauses the role."""
    for _ in range(3):
        person.send(to=agent.address)
        start(agent).end("failed", error=error, tokens=1200, usd="0.25")
        RunnerState.objects.update(rests_until=None)
