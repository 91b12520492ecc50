"""The floor: the least that a write over this stack can cost. Only the benchmark installs it."""
