"""Tells the names in a note about code from the credentials that stand in the same places."""

import re

_CONSTANT = r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+"
_LOWER_CAMEL = r"[a-z]{2,}(?:[A-Z][a-z]+)+"
_SNAKE = r"_?[a-z]+(?:_[a-z]+)+"
_WORDS = r"[A-Za-z_][a-z_]+(?:[A-Z][a-z]+)*"
_SOURCE_FILE = (
    r"[\w@./-]+\.(?:py|[cm]?[jt]sx?|java|kt|go|rs|rb|php|cs|cpp|swift|scala|exs?|sql|sh|vue|html|md|ya?ml|toml|json|xml)"
    r"|[a-z_/-]{3,}\.[ch]|(?:[\w.-]+/)*(?:Dockerfile|Makefile|Jenkinsfile|\.env(?:\.[a-z]+)?)"
)
_PLACE = re.compile(
    rf"""
      (?:{_SOURCE_FILE}) (?: :\d+(?:[:-]\d+)? | \#L\d+(?:-L?\d+)? | (?:::?|\#)[A-Za-z_][\w:.]*(?:\(\)?)? | \(\d+ )?
    | [a-z][a-z0-9-]*(?:\.[a-z]{{2,}})+:\d{{2,5}}                    # a host and its port
    | (?:{_WORDS}(?:\??\.|->|::|\#))+ (?:{_CONSTANT}|{_LOWER_CAMEL}|{_SNAKE}|Password|PASSWORD|password)!?
    | (?:{_WORDS}(?:->|::))+ [a-z]+ (?:\(.*)?
    | (?:env|vault|ssm|secrets?):(?:{_CONSTANT}|/?[a-z-]+(?:/[a-z_\#-]+)+)
    """,
    re.VERBOSE,
)
# The only digits that a name may have. Any others could be a password's.
_TERM = re.compile(
    r"(?:(?<![A-Za-z])|(?=[A-Z]))"
    r"(?i:rfc\d{4}|oauth2|argon2(?:id)?|pbkdf2|sha(?:1|256|512)|md5|aes(?:128|256)|[hre]s256|base64|utf8|x509|auth0|k8s|ec2|s3|v\d)"
    r"(?![a-z\d])"
)
_IN_WORDS = re.compile(r"(?:[ _]|(?:[A-Z]|(?<![A-Za-z])[a-z])[a-z]{2,}(?![a-z])|JWT|API|URL|Id)*")
_VARIABLE = re.compile(rf"[=:@*&]?(?P<name>{_SNAKE}|{_LOWER_CAMEL}|[a-z]+|(?<=[:@])Password)[12]?")
# The words of a variable that holds a credential. With any other, as in qa_password, it may be a weak password.
_HOLDS = {
    *("password", "passwd", "passphrase", "pass", "pwd", "pw", "secret", "token", "key", "credential", "credentials"),
    *("creds", "hash", "hashed", "input", "value", "field", "arg", "param", "var", "env", "config", "str", "bytes"),
    *("db", "database", "api", "app", "client", "user", "smtp", "mail", "email", "redis", "pg", "proxy", "vault"),
    *("new", "old", "current", "raw", "plain", "stored", "entered", "given", "confirm", "confirmation", "from", "form"),
    *("encoded", "decoded", "encrypted", "decrypted", "generated", "access", "refresh", "auth", "conn"),
}
# A weak password often says what it is too, as super_secret_password does.
_BOASTS = {"my", "super", "top", "very", "strong", "secure", "best", "the", "not", "no"}
_PART = re.compile(
    r"[A-Z\d]{1,8}|[a-z\d]{1,8}|[\da-f]{9,12}|\d+|\d+x\d+[BM]|\d{8}T\d{4,6}Z?"
    r"|(?:[a-z]{3,}+|[A-Z]{2,5}(?![a-z]))?(?:[A-Z][a-z]{2,}+){0,4}(?:[A-Z]{1,4}|v)?\d{0,4}"
    r"|[A-Z]{2}[a-z]{2,}\d?|[A-Z][a-z][A-Z]{1,2}|[A-Z][a-z]{2,}\d[A-Z][a-z]{2,}"
)
_WORD = re.compile(r"[A-Za-z](?=[a-z]{0,2}[aeiouy])[a-z]{3,}|[A-Z](?=[A-Z]{0,2}[AEIOU])[A-Z]{3,}")


def is_reference(value: str) -> bool:
    """A place in the code, such as `users.py:12`, or a name in it, such as `Argon2PasswordHasher`."""
    if _PLACE.fullmatch(value):
        return True
    rest, terms = _TERM.subn(" ", value)
    return bool(terms and _IN_WORDS.fullmatch(rest)) and len(_WORD.findall(rest)) >= 2


def is_variable(value: str, *, in_a_call: bool) -> bool:
    """For what follows `password=` with no quotation marks. In a call, any name of several words is a variable."""
    if not (found := _VARIABLE.fullmatch(value)) or (value[-1].isdigit() and not in_a_call):
        return False
    words = [word.lower() for word in re.findall("[A-Z]?[a-z]+", found["name"])]
    if in_a_call and len(words) > 1:
        return words[0] not in _BOASTS
    return _HOLDS.issuperset(words) and (in_a_call or words[0] != "secret")


def is_name_in_parts(word: str) -> bool:
    """A model, a branch or a build: words and short codes, joined. A key has at least one part that is neither."""
    parts = re.split("[-_/+]+", word.strip("-_/+"))
    return len(parts) >= 4 and all(map(_PART.fullmatch, parts)) and len(_WORD.findall(word)) >= 2
