"""Agent Portal. This file imports nothing, so that the command line starts without Django."""

__version__ = "0.1.0"
