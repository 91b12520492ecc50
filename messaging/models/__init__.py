from messaging.models.confirmations import Confirmation, ConfirmationStatus
from messaging.models.files import CarriesFiles, File
from messaging.models.letters import Authority, Letter, LetterStatus

__all__ = ["Authority", "CarriesFiles", "Confirmation", "ConfirmationStatus", "File", "Letter", "LetterStatus"]
