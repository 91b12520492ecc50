"""The wording, in English, Russian and Chinese, that shows how one part of a memory file bears on another."""

import re

_TURNS = (
    r"never|not|no|don['’]?t|always|must|only|avoid|forbidden|prohibited|banned|deprecated|obsolete|unless|except"
    r"|никогда|не|нельзя|всегда|только|запрещ\w+|кроме"
)
_TURNING = re.compile(rf"\b(?:{_TURNS})\b|不要|不得|不能|禁止|切勿|必须|务必|总是|仅|[❌🚫⛔]", re.IGNORECASE)
_CONDITION = re.compile(
    r"(?:in|on|for|when|while|if|before|after|during|to|things|what|в|на|для|при|если|когда|перед|после|чтобы)\b"
    r"|在|当|如果",
    re.IGNORECASE,
)
_POINTS_ON = re.compile(
    rf"\b(?:following|follows|these|below|следующ\w+|ниже|эти\w*)\b|以下|如下|下列|(?:\b(?:{_TURNS})|[,，、…]|\.\.\.)$",
    re.IGNORECASE,
)
_FORBIDS = re.compile(
    r"\b(?:never|not|don['’]?t|avoid|forbidden|prohibited|banned|никогда|не|нельзя|запрещ\w+|избега\w+)\b"
    r"|不要|不得|不能|禁止|严禁|切勿|避免",
    re.IGNORECASE,
)
# A ban that leaves it to the list to say what is banned.
_BANS_THE_LIST = re.compile(
    r"\b(?:such(?! as)|any of|none of|listed|do this|так(?:и[ех]|о[ег]о?)|этого|перечисленн\w+)\b|这些|此类"
    r"|^(?:\w+ly |строго )?(?:never|avoid|forbidden|prohibited|banned|not allowed|нельзя|запрещено|никогда)"
    r" (?:in|on|for|when|while|during|в|на|для|при)\b"
    r"|(?:不要|不得|禁止|严禁|切勿|避免)[。！]$|^(?:things|commands|actions|what)\b.*[^.!?]$",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"(?:except|exceptions?|but|however|otherwise|кроме|исключени[ея]|но|однако|иначе)\b|(?:unless|если только)\b[^,]*$"
    r"|(?:this|that|these|those|(?:none|all) of (?:these|this|them))\b[^.]{0,40}\b(?:appl(?:y|ies)|holds?)\b"
    r"|[^.]{0,60}\bthe above\b|除非|但|否则|例外|以上|上述",
    re.IGNORECASE,
)
_ADDS = re.compile(r"(?:also|and|n?or|plus|likewise|а также|также|и|или)\b|还有|以及|另外", re.IGNORECASE)
_ORDER = re.compile(
    r"\b(?:steps?|order|sequence|procedure|process|workflow|priority|how to|шаги|порядок|порядке)\b|步骤|顺序|流程"
    r"|^(?:to|before|after|чтобы|перед|после|first|then|next|finally|сначала|затем|потом)\b|^(?:首先|然后|最后)",
    re.IGNORECASE,
)
_STRESS = re.compile(
    r"\W{0,6}(?:CRITICAL|IMPORTANT|WARNING|NOTICE|CAUTION|RULE|NEVER|ALWAYS|MUST|ВАЖНО|重要)\W{0,3}[:：\]]"
)
_GENERAL = re.compile(
    r"(?:(?:my|our|the|general|project|important|key|core|other|more|agent|working|long[- ]term|reusable|tool) )*"
    r"(?:rules?|notes?|memory|facts?|lessons?(?: learned)?|guidelines|conventions|instructions|preferences|overview"
    r"|general|misc|other|tools|important|(?:agents|claude|gemini|memory|soul|tools)\.md"
    r"|правила|заметки|память|факты|уроки|общее|规则|笔记|记忆|事实|经验|其他)",
    re.IGNORECASE,
)
_BOLD = re.compile(r"(\*\*|__)[^*_\n]+\1")
_STOPS = (".", "!", "?", "。", "！", "？")


def _bare(text: str) -> str:
    return text.strip("*_ \n")


def _is_short(text: str) -> bool:
    # Three ideographs say about as much as a word.
    return len(text.split()) + len(re.findall("[\u3400-\u9fff]", text)) // 3 <= 3


def ends_open(text: str) -> bool:
    return _bare(text).endswith((":", "："))


def leads_in(paragraph: str) -> bool:
    """Whether a paragraph that stands above a list is about that list."""
    last = _bare(paragraph.rpartition("\n")[2])
    if ends_open(last) or _POINTS_ON.search(last) or (forbids(last) and _BANS_THE_LIST.search(last)):
        return True
    if "\n" in paragraph or last.endswith(_STOPS):
        return False
    return _is_short(last) or bool(_CONDITION.match(last) or is_bold(paragraph))


def forbids(text: str) -> bool:
    return bool(_FORBIDS.search(text))


def is_bold(paragraph: str) -> bool:
    return bool(_BOLD.fullmatch(paragraph.removesuffix(":")))


def is_caption(paragraph: str) -> bool:
    """A few words in bold that stand for a heading, such as **Production**."""
    return is_bold(paragraph) and _is_short(paragraph) and not (ends_open(paragraph) or is_statement(paragraph))


def is_statement(heading: str) -> bool:
    """Whether a heading says something by itself, as “Never push to main” does."""
    words = _bare(heading)
    return words.endswith(_STOPS) or not _is_short(words) or bool(_TURNING.search(words))


def sets_terms(title: str) -> bool:
    """Whether a page's title says when or how its notes hold, and does not merely name the page."""
    return ends_open(title) or bool(_TURNING.search(title) or _CONDITION.match(_bare(title)))


def is_general(heading: str) -> bool:
    """Such as “Rules”: the notes under it mean the same without it."""
    return bool(_GENERAL.fullmatch(_bare(heading).rstrip(":：*").lstrip("0123456789. ")))


def qualifies_the_last(text: str) -> bool:
    """Such as “Except for hotfixes.”"""
    return bool(_POINTS_BACK.match(_bare(text).lstrip("(（")))


def adds_more(paragraph: str) -> bool:
    """Such as “And also:”, under which the last lead-in still holds."""
    return bool(_ADDS.match(_bare(paragraph)))


def tells_an_order(text: str) -> bool:
    return bool(_ORDER.search(_bare(text)))


def is_stressed(line: str) -> bool:
    """Such as “CRITICAL: Never edit generated files.”"""
    return bool(_STRESS.match(line))
