from messaging.admin import channels, confirmations, files

__all__ = ["channels", "confirmations", "files"]
