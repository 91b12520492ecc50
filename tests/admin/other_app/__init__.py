"""Someone else's app, written as the first release's manual said, with a `plugins.py` for its routes."""
