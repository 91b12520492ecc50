"""Random strings in the shapes of credentials, made when a test runs so that no file holds one."""

import base64
import json
import random
import string

ALNUM = string.ascii_letters + string.digits
URL_SAFE = ALNUM + "-_"
BASE64 = ALNUM + "+/"
UPPER = string.ascii_uppercase + string.digits
HEX = "0123456789abcdef"


class Fakes:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def __call__(self, length, alphabet=ALNUM):
        return "".join(self.random.choices(alphabet, k=length))

    def digits(self, length):
        return self(length, "123456789")

    def password(self):
        return self(6, string.ascii_letters) + self.digits(2) + self(3)

    def uuid(self):
        return "-".join(self(length, HEX) for length in (8, 4, 4, 4, 12))

    def jwt(self):
        parts = [json.dumps(part).encode() for part in ({"alg": "HS256"}, {"sub": self(12)})]
        return ".".join([*(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts), self(43)])

    def pem(self, kind):
        return f"-----BEGIN {kind}PRIVATE" + f" KEY-----\n{self(64, BASE64)}\n"
