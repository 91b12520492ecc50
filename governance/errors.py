from portal.errors import Conflict, Refusal


class SecretDetected(Refusal):
    status, code = 400, "secret_detected"


class NotMemory(Refusal):
    status, code = 400, "not_memory"


class NotEnoughSignals(Conflict):
    code = "not_enough_signals"


class ForbiddenPromotion(Conflict):
    code = "forbidden_promotion"
