"""The ways that a notification leaves the portal. Each module has `describe(url)` and `send(notification)`."""
