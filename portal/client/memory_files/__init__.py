"""The files through which agents read memory, and those in which people have kept it."""
