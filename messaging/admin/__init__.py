from messaging.admin import confirmations

__all__ = ["confirmations"]
