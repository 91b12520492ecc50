"""Transactions, prepared reads, the search index and wake-ups."""
