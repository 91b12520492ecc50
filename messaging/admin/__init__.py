from messaging.admin import channels, confirmations, files, letters

__all__ = ["channels", "confirmations", "files", "letters"]
