"""Finds credentials in prose. Nothing here uses the network: a detector's `verify` is never called."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from detect_secrets.plugins import (
    aws,
    azure_storage_key,
    basic_auth,
    discord,
    github_token,
    gitlab_token,
    jwt,
    mailchimp,
    npm,
    openai,
    private_key,
    pypi_token,
    sendgrid,
    slack,
    square_oauth,
    stripe,
    telegram_token,
    twilio,
)
from detect_secrets.plugins.base import RegexBasedDetector
from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString

from governance.code_names import is_name_in_parts, is_reference, is_variable
from portal.services.tokens import PERSON_PREFIX, ROLE_PREFIX
from portal.text.spelling import normalized

Span = tuple[int, int]
_EDGE = "(?<![A-Za-z0-9])"


class _NewerProviders(RegexBasedDetector):
    """Formats that detect-secrets does not know, the portal's own among them."""

    secret_type = "API key or token"
    denylist = [
        re.compile(f"{_EDGE}(?:{pattern})", re.ASCII)
        for pattern in (
            rf"(?:{ROLE_PREFIX}|{PERSON_PREFIX})[0-9a-f]{{16,}}",
            r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{32,}|sk-[A-Za-z0-9]{32,}",
            r"github_pat_\w{40,}|npm_[A-Za-z0-9]{36}|dckr_pat_[\w-]{24,}",
            r"AIza[\w-]{35}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{24,}",
            r"(?:hf|gsk|r8|lin_api|ntn|whsec|[sr]k_test|sbp|shpat|shpss|do[opr]_v1)_[A-Za-z0-9]{24,}",
            r"(?:xai|pplx)-[A-Za-z0-9]{40,}|xapp-\d-[A-Za-z0-9-]{30,}|hv[sb]\.[\w-]{24,}|dapi[0-9a-f]{32}",
            r"AKCp[A-Za-z0-9]{60,}|ATATT3[\w=-]{60,}|glsa_\w{40,}|AGE-SECRET-KEY-1[A-Z0-9]{50,}",
            r"LTAI[A-Za-z0-9]{16,20}\b|AKID[A-Za-z0-9]{32}|y[0-3]_[\w-]{50,}|AQVN[\w-]{35,}",
            r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{40,}",
            r"PMAK-[0-9a-f]{24}-[0-9a-f]{34}|dp\.(?:st|pt|sa)\.[\w.]{40,}|(?<![\w-])key-[0-9a-f]{32}\b|sntry[su]_\S{40,}",
            r"figd_[\w-]{40,}|pat[A-Za-z0-9]{14}\.[0-9a-f]{64}|NRAK-[A-Z0-9]{27}|nfp_[A-Za-z0-9]{36}",
            r"atlasv1\.[\w-]{60,}|CCIPAT_[A-Za-z0-9]{22}_[0-9a-f]{40}|(?:sq[uap]|bk[au][at])_[0-9a-f]{40}",
            r"(?<=[?&])(?:sig|X-Amz-Signature)=[\w%+/]{32,}",
            r"BEGIN ENCRYPTED PRIVATE KEY",
        )
    ]


class _UrlCredentials(basic_auth.BasicAuthDetector):
    """Also where the user's name is empty, as Redis has it, or the password has punctuation."""

    secret_type = "password in a URL"
    denylist = [re.compile(r"://[^\s/:@]*:([^\s/@]+)@", re.ASCII)]


_DETECTORS: list[RegexBasedDetector] = [
    aws.AWSKeyDetector(),
    azure_storage_key.AzureStorageKeyDetector(),
    discord.DiscordBotTokenDetector(),
    github_token.GitHubTokenDetector(),
    gitlab_token.GitLabTokenDetector(),
    jwt.JwtTokenDetector(),
    mailchimp.MailchimpDetector(),
    npm.NpmDetector(),
    openai.OpenAIDetector(),
    private_key.PrivateKeyDetector(),
    pypi_token.PypiTokenDetector(),
    sendgrid.SendGridDetector(),
    slack.SlackDetector(),
    square_oauth.SquareOAuthDetector(),
    stripe.StripeDetector(),
    telegram_token.TelegramBotTokenDetector(),
    twilio.TwilioKeyDetector(),
    _NewerProviders(),
    _UrlCredentials(),
]
_ENTROPY = Base64HighEntropyString()

# detect-secrets' own keyword detector reads source code, in English. Notes are prose, in any language.
_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<![a-z])pwd|(?<![\w.-])pw|(?<=_)pass|парол[ьяеюи]м?|密码|口令"
_TOKEN = (
    r"secret|token|credentials?|(?:api|access|admin|master|secret|private|signing|encryption|license|app)[ _-]?key"
    r"|токен\w{0,2}|секрет\w{0,2}|api-ключ\w{0,2}|ключ api|密钥|令牌"
)
_VALUE = r"""(?P<quote>["'`«“]?)(?P<value>[!#-&(-+\--_a-~]{4,200})"""
_WHOSE = r"(?: (?:for|of|to|on|in|от|для|к|на)(?: [\w./@-]{1,40}){1,4}?| [а-яё]{2,20})?"
_IS = (
    r"\s{0,9}(?:=>|:=|[:=—–]|是|为|(?:已经?)?(?:改为|改成|设为|设置为)了?)\s{0,9}"
    r"|\s(?:-|is(?: now| still)?:?|was|(?:is set |changed )?to|это|теперь)\s|, which is |>(?=[^<>\s]{6,200}</)"
)
_NAME = rf"""(?:(?P<password>{_PASSWORD})|{_TOKEN})["'`*]{{0,2}}"""
# Lookaheads, so that one name does not swallow the next.
_NAMED = [
    re.compile(rf"(?={_NAME}{_WHOSE}(?P<is>{_IS}){_VALUE})", re.IGNORECASE),
    re.compile(rf"(?={_NAME}(?<!пароля)(?P<is> |(?<=[码令钥牌])){_VALUE})", re.IGNORECASE),
]
_IN_A_COMMAND = re.compile(
    r"(?:\b(?:Bearer|Authorization: (?:Basic|Token)) (?=\S{16})(?=\S{0,40}[0-9A-Z])|\bmysql\w* [^\n]{0,80}?(?<= )-p"
    r"|\b(?:docker|podman|az|helm) [^\n]{0,80}?login [^\n]{0,80}?(?<= )-p |\bredis-cli [^\n]{0,80}?(?<= )-a "
    r"|(?<![\w/:@.-])(?:admin|root|administrator)(?::| / )(?=\S{6})(?=\S{0,40}\d)(?=\S{0,40}[A-Za-z])"
    r"|(?<= )-(?:store|key)pass |\b(?:IDENTIFIED BY|identified by) (?=['\"])"
    rf"|\bsshpass -p ?|\bcurl [^\n]{{0,200}}?(?<= )(?:-u|--user) ['\"]?[\w.@-]+:){_VALUE}"
)
_LONG_WORD = re.compile(r"(?<![\w/.:=+-])[A-Za-z0-9][A-Za-z0-9+/_-]{31,}", re.ASCII)

_TICKET = re.compile(r"[A-Z]{2,6}-\d{1,3}|CVE-\d{4}-\d+")
_OPEN_CALL = re.compile(r"\w\([^()\n]*\Z")
_TO_A_CALL = re.compile(r"`? (?:to|into|in|в) `?[\w.]{1,60}\(")

_PLACEHOLDER = re.compile(
    r"^[$%<{\[(]|\.\.\.|x{5}|\*{3}|example|your[_-]|placeholder|redacted|changeme|^(?:pass(?:word|wd)?|pwd|secret|token)$",
    re.IGNORECASE,
)
_NOT_A_VALUE = re.compile(
    r"""
      [A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+ (?:=.*)?             # the name of a variable
    | --?[a-z].* | (?:~|\.{0,2}|[A-Za-z]:)[/\\].* | \w+://.*   # an option, a path, a URL
    | [a-z_][a-z0-9_.-]*(?:/[a-z0-9_.\#-]+)+/? | [\w-]+(?:\.[a-z_]{2,}[0-9]{0,2})+   # a relative path, a dotted name
    | [a-z]+(?:[_-](?:[a-z]+\d{0,2}|\d{1,4})){2,}   # a name in words
    | (?:arn:)?aws:.* | secret:.*                        # a cloud's name for a secret
    | [A-Za-z_.]+[(\[].*                                 # code
    | \d+\+?-?[a-z]+(?:-[a-z]+)* | v?\d+(?:[.:-]\d+)+ | \#\d+   # 12-character, a version, a date, a task
    | (?i:(?:sha|md|aes|rsa|hs|rs|es|ed|utf|base|argon|pbkdf|oauth|x|fido|k|rfc|hmac-sha)-?\d+[a-z]{0,3}(?:[_-][\w-]+)?)
    | (?i:1password|auth0|true|false|none|null|required|optional|string)
    """,
    re.VERBOSE,
)
# Words that say of a random string after them that it is no secret.
_PUBLIC = re.compile(
    r"hash|checksum|digest|fingerprint|integrity|public|\b(?:sha-?\d*|md5|etag|c?id|doc\w*|sheet|cursor)\b"
    r"|хеш|хэш|сумма|идентификатор|哈希|校验|编号",
    re.IGNORECASE,
)
_HASH = re.compile(r"sha\d+-|AAAA[BCE]")

# Also inside a word: where colour codes were taken out, a key may follow a letter.
_SHAPES = [
    re.compile(shape.pattern.removeprefix(_EDGE), shape.flags)
    for detector in _DETECTORS
    if not isinstance(detector, _UrlCredentials)
    for shape in detector.denylist
]
_WORD = re.compile(r"[!-~]{16,}")
# Some shapes take quadratic time in a word's length, so a long word is read in pieces that overlap by half.
_PIECE = 400
_REST_OF_KEY = re.compile(r"[\w-]*(?:\.[\w-]+)*", re.ASCII)
_REST_OF_VALUE = re.compile(r"[!#-&(-+\--_a-~]*")
# Where `_NAMED` could match, in lower case. Finding these first is several times faster than trying it everywhere.
_NAME_START = re.compile(
    "pass|pw|secret|token|credential|api|access|admin|master|private|signing|encryption|license|app|парол|токен|секрет|ключ|[密口令]"
)


def find_credential(text: str) -> str | None:
    """What kind of credential the text holds, if any. The credential itself is never returned."""
    return next(_kinds(_plain(text)), None)


def credential_spans(text: str) -> Iterator[Span]:
    """Where credentials are, in time linear in the text. Spans may overlap. A private key's body is not looked for."""
    yield from _to_their_ends(text, _shaped(text), _REST_OF_KEY)
    yield from (match.span(1) for shape in _UrlCredentials.denylist for match in shape.finditer(text))
    yield from _to_their_ends(text, _named(text), _REST_OF_VALUE)
    yield from (match.span() for match in _random_words(text))


def _shaped(text: str) -> Iterator[Span]:
    pieces = [
        (start, text[start : min(start + _PIECE, word.end())])
        for word in _WORD.finditer(text)
        for start in range(word.start(), max(word.end() - _PIECE // 2, word.start() + 1), _PIECE // 2)
    ]
    lines, starts = "\n".join(piece for _, piece in pieces), [0, *accumulate(len(piece) + 1 for _, piece in pieces)]
    for match in (match for shape in _SHAPES for match in shape.finditer(lines)) if pieces else ():
        index = bisect_right(starts, match.start()) - 1
        start = pieces[index][0] + match.start() - starts[index]
        yield start, min(start + len(match[0]), len(text))


def _named(text: str) -> Iterator[Span]:
    yield from (match.span("value") for match in _IN_A_COMMAND.finditer(text) if _is_literal(match["value"]))
    # "İ" is the one letter whose lower case is longer.
    for name in _NAME_START.finditer(text.replace("İ", "i").lower()):
        for named in _NAMED:
            if (match := named.match(text, name.start())) and _is_given_away(match):
                yield match.span("value")


def _to_their_ends(text: str, spans: Iterator[Span], rest: re.Pattern[str]) -> Iterator[Span]:
    """A pattern may stop before the credential does. No stretch of the text is read twice."""
    reached = 0
    for start, end in sorted(spans):
        if end > reached and (more := rest.match(text, end)):
            reached = more.end()
        yield start, reached


def _plain(text: str) -> str:
    # Chat windows and Chinese keyboards add invisible and full-width characters.
    normal = normalized(text.replace("…", "..."), "NFKC")
    return normal if normal.isascii() else "".join(char for char in normal if unicodedata.category(char) != "Cf")


def _kinds(text: str) -> Iterator[str]:
    # Chinese puts no space around a token, and some detectors look for the edge of a word.
    spaced = re.sub("(?<=[!-~])(?=[\u3000-\u9fff])|(?<=[\u3000-\u9fff])(?=[!-~])", " ", text)
    for detector in _DETECTORS:
        if any(not _PLACEHOLDER.search(found) for found in detector.analyze_string(spaced)):
            yield str(detector.secret_type)
    for match in _IN_A_COMMAND.finditer(text):
        if _is_literal(match["value"]):
            yield "credential in a command"
    for match in (match for named in _NAMED for match in named.finditer(text)):
        if _is_given_away(match):
            yield "password" if match["password"] else "key or token"
    yield from ("key or token" for _ in _random_words(spaced))


def _random_words(text: str) -> Iterator[re.Match[str]]:
    for match in _LONG_WORD.finditer(text):
        is_key = _is_random(match[0]) and not is_name_in_parts(match[0])
        if is_key and not _PUBLIC.search(text, max(match.start() - 40, 0), match.start()):
            yield match


def _is_literal(value: str) -> bool:
    if _PLACEHOLDER.search(value):
        return False
    random = _LONG_WORD.fullmatch(value.lstrip("/")) is not None and _is_random(value)
    return random or not _NOT_A_VALUE.fullmatch(value.rstrip(".:;)]}?"))


def _is_code(match: re.Match[str], value: str) -> bool:
    """A string in quotation marks is a value, whatever it looks like."""
    if match["quote"] not in ("", "`"):
        return False
    if is_reference(value.lstrip(":")) or (not match["is"].strip() and _TICKET.fullmatch(value)):
        return True
    before = match.string[max(match.start() - 120, 0) : match.start()]
    in_a_call = bool(_OPEN_CALL.search(before) or _TO_A_CALL.match(match.string, match.end("value")))
    # A file of settings has no variables on the right: DB_PASSWORD=db_password gives it away.
    is_setting = match.string[match.start() : match.start("is")].isupper()
    return "=" in match["is"] and not is_setting and is_variable(value, in_a_call=in_a_call)


def _is_given_away(match: re.Match[str]) -> bool:
    """Whether the word after “password is” is the password, and not the rest of the sentence."""
    value = match["value"].rstrip(".:;)]}?")
    if not _is_literal(match["value"]) or _is_code(match, value):
        return False
    has_digit, has_letter = any(map(str.isdigit, value)), any(map(str.isalpha, value))
    if not match["password"]:
        return len(value) >= 12 and has_digit and has_letter
    stated = bool(match["is"].strip())
    if match["is"] == "=" or (stated and match["quote"] not in ("", "`")):
        return True
    mixed = has_letter and (has_digit or re.search(r"[!@#$%^&*+].", value) is not None)
    return len(value) >= 6 and (mixed or (stated and value.isdigit()))


def _is_random(word: str) -> bool:
    """Hashes and UUIDs are hexadecimal, and so stay under the limit of entropy. Names have long runs of one case."""
    if _HASH.match(word) or word.islower() or word.isupper() or not any(map(str.isdigit, word)):
        return False
    in_words = sum(map(len, re.findall("[a-z]{4,}", word)))
    return in_words < len(word) / 2 and _ENTROPY.calculate_shannon_entropy(word) > 4.3
