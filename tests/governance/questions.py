"""Notes with questions about them, and a plain BM25 with stems to hold recall to."""

import math
import re
from collections import Counter
from pathlib import Path

import Stemmer

STEMMERS = [Stemmer.Stemmer("english"), Stemmer.Stemmer("russian")]


def sample(language):
    """The notes, and each question with the note that answers it."""
    text = (Path(__file__).parent / "samples/questions.txt").read_text()
    lines = [line.split(" | ") for line in text.split(f"[{language}]\n")[1].split("\n[")[0].splitlines()]
    return [note for note, *_ in lines], {question: note for note, *questions in lines for question in questions}


def words(text):
    found = []
    for run, word in re.findall(r"([\u3400-\u9fff]+)|([^\W\u3400-\u9fff]+)", text.lower().replace("ё", "е")):
        pairs = [run[at : at + 2] for at in range(len(run) - 1)]
        found += pairs or [STEMMERS[not word.isascii()].stemWord(word or run)]
    return found


class Reference:
    def __init__(self, notes):
        self.counts = {note: Counter(words(note)) for note in notes}
        self.having = Counter(word for counts in self.counts.values() for word in counts)
        self.average = sum(counts.total() for counts in self.counts.values()) / len(notes)

    def score(self, asked, note):
        counts, total = self.counts[note], 0
        for word in asked:
            rarity = math.log(1 + (len(self.counts) - self.having[word] + 0.5) / (self.having[word] + 0.5))
            total += rarity * counts[word] * 2.2 / (counts[word] + 1.2 * (0.25 + 0.75 * counts.total() / self.average))
        return total

    def ranked(self, question, *, every_word_first=False):
        """Of equals, the later note first."""
        asked = list(dict.fromkeys(words(question)))
        scored = [
            (every_word_first and counts.keys() >= set(asked), round(self.score(asked, note), 9), place, note)
            for place, (note, counts) in enumerate(self.counts.items())
            if not counts.keys().isdisjoint(asked)
        ]
        return [note for *_, note in sorted(scored, reverse=True)]
