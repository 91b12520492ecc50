"""Hooks that an agent program runs, so that the agent hears a person at once and notices work without polling.

They claim nothing and quote no agent's letter. When the portal does not answer, they let the agent go on.
"""
