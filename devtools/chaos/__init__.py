"""Agents work while everything around them is killed. Then their own record is checked.

See docs/explanation/reliability.md.
"""
