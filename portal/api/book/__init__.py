"""The address book's endpoints."""
