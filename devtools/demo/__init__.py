"""Scripted agents that use the real API to leave a person something to decide."""
