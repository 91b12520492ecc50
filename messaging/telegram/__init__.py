"""Deciding through a Telegram bot: what the worker says to it, and what it makes of the answers."""
