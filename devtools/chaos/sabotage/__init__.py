"""A portal that breaks each guarantee now and then. Only `--sabotage` loads it."""
