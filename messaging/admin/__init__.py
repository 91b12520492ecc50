from messaging.admin import activity, channels, confirmations, files, letters, telegram

__all__ = ["activity", "channels", "confirmations", "files", "letters", "telegram"]
