"""The former name of `ExtensionPoint`, which other people's apps may import."""

from portal.extensions import ExtensionPoint as Hook

__all__ = ["Hook"]
