"""Keeps the catalogues in portal/locale in step with the source. See docs/translations.md."""
