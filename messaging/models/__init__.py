from messaging.models.citations import CitesDecisions
from messaging.models.confirmations import Confirmation, ConfirmationStatus
from messaging.models.digests import DailyDigest
from messaging.models.files import CarriesFiles, File, LooseContent
from messaging.models.imports import ImportedMessage
from messaging.models.letters import Authority, Letter, LetterStatus
from messaging.models.notifications import Channel, ChannelKind, Notification, NotificationStatus
from messaging.models.telegram import TelegramBot, TelegramMessage, TelegramNotice

__all__ = [
    "Authority",
    "CarriesFiles",
    "Channel",
    "ChannelKind",
    "CitesDecisions",
    "Confirmation",
    "ConfirmationStatus",
    "DailyDigest",
    "File",
    "ImportedMessage",
    "Letter",
    "LetterStatus",
    "LooseContent",
    "Notification",
    "NotificationStatus",
    "TelegramBot",
    "TelegramMessage",
    "TelegramNotice",
]
