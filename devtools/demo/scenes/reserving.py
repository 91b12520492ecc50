from devtools.demo.stage import Stage


def play(stage: Stage) -> None:
    paths = ["docs/refunds", "CHANGELOG.md"]
    stage["shop/writer"].post("reservations", paths=paths, reason="Rewriting the refund guide", lease_seconds=86_400)
