"""A scripted model on loopback for Claude Code, Codex and Gemini CLI. It needs only the standard library."""

from tests.agents.model.script import Call, Conversation, Delegate, Heard, Say, Shell, Write
from tests.agents.model.server import Model

__all__ = ["Call", "Conversation", "Delegate", "Heard", "Model", "Say", "Shell", "Write"]
