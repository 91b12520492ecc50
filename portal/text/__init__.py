"""Text and names: what they may hold and how they are compared. The client uses this package, so it imports nothing."""
