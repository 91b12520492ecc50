"""Keeps the catalogues in portal/locale in step with the source. See CONTRIBUTING.md."""
