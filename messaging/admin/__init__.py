from messaging.admin import activity, channels, confirmations, files, letters

__all__ = ["activity", "channels", "confirmations", "files", "letters"]
