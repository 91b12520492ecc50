"""`portal run`: waits for a role's work, starts its agent, watches it and reports to the portal."""
