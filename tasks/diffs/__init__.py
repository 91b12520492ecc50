"""A change's diff, made readable. An agent uploaded it, so it may be huge, hostile or no diff at all."""
