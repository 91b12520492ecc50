"""Ranking memory by BM25. It is done here, not by the database, so that both databases give the same order."""
