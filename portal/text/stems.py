"""Words by their stems, in English and Russian, and the words that carry no subject."""

import re

import Stemmer

VERSION = Stemmer.version()
_CYRILLIC = re.compile("[а-я]")

# A question is full of these, and a statement seldom has its question words, so their rarity would mislead a ranking.
FUNCTION_WORDS = frozenset(
    """
    a about an and any are as at be been being but by can could did do does for from had has have he her him his how i
    if in into is it its me my of on or our she should so some than that the their them there these they this those to
    was we were what when where which who whom whose why with would you your
    а бы был была были было быть в во вы где да для до же за зачем и из или к как какая какие каким какого какое какой
    когда кого кому кто куда ли мы на о об он она они оно от откуда по почему при с сколько со то у чего чем что это я
    的 了 是 在 吗 呢 吧 和 我 你 们 这 那 个 什 么 怎 哪 谁 什么 怎么 为什 哪里 哪个 时候 么时 如何 多少 我们 是什
    """.split()  # noqa: SIM905
)


def stem(word: str) -> str:
    """Of a folded word. A stemmer must not be shared between threads, and making one costs next to nothing."""
    return str(Stemmer.Stemmer("russian" if _CYRILLIC.match(word) else "english", 0).stemWord(word))
