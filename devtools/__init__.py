"""Tools for those who work on the portal. They are not in the wheel."""
