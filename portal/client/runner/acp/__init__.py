"""Drives an agent over the Agent Client Protocol. Only `known` may be imported before a run starts."""
