from portal.errors import Conflict, Forbidden, Refusal


class SelfAddress(Refusal):
    status, code = 400, "self_address"


class WrongSender(Forbidden):
    code = "wrong_sender"


class NotClaimed(Conflict):
    code = "not_claimed"


class WrongStatus(Conflict):
    code = "wrong_status"


class NotRatified(Conflict):
    code = "not_ratified"


class AlreadyDecided(Conflict):
    code = "already_decided"
