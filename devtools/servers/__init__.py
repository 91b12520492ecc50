"""Throwaway portals and databases on loopback."""
