"""Variants of the examples, made afresh for each epoch and never stored.

The built-in model knows no language but what the examples show it, so it readily takes a topic for
a type. The variants change the topic and keep the phrasing.
"""

import dataclasses
import random
from collections import Counter
from pathlib import Path

import jieba

from examples import LABELS, Example
from tokens import Schema

# A word in more examples than this may be what tells the type, as 原因 is, and is never swapped.
MAX_EXAMPLES_OF_A_TOPIC = 60
MIN_DICTIONARY_COUNT = 60
SWAPPED = 0.7
# Joined requests, as shares of the examples.
FIGURES_THEN_OPEN = 0.05
TWO_OF_A_TYPE = 0.07
DATA, ANALYSIS, NONE = LABELS.index("DataQuery"), LABELS.index("AnalysisBreak"), LABELS.index("none")


def chinese_nouns() -> dict[str, int]:
    """With how often each is used, by jieba's dictionary."""
    lines = (Path(jieba.__file__).parent / "dict.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.split() for line in lines)
    nouns = ("n", "nr", "ns", "nt", "nz", "vn")
    return {word: int(count) for word, count, tag in entries if tag in nouns and len(word) > 1}


class Swapper:
    def __init__(self, training: list[Example], chance: random.Random) -> None:
        self.chance = chance
        self.words: dict[str, list[str]] = {one.text: jieba.lcut(one.text, HMM=False) for one in training}
        counts = Counter(word for words in self.words.values() for word in set(words))
        nouns = chinese_nouns()
        self.topics = {
            word
            for word, count in counts.items()
            if count < MAX_EXAMPLES_OF_A_TOPIC
            and word in nouns
            or count < 10
            and word.isascii()
            and word.isalpha()
        }
        used = [word for words in self.words.values() for word in words if word in self.topics]
        common = [word for word, count in nouns.items() if count > MIN_DICTIONARY_COUNT]
        self.english = [word for word in used if word.isascii()]
        self.chinese = [word for word in used if not word.isascii()]
        self.chinese += [word for word in common if counts[word] < MAX_EXAMPLES_OF_A_TOPIC]

    def swap(self, example: Example) -> str:
        """The example with most of its topic words replaced by random ones."""
        return "".join(
            self.chance.choice(self.english if word.isascii() else self.chinese)
            if word in self.topics and self.chance.random() < SWAPPED
            else word
            for word in self.words[example.text]
        )


def variants(training: list[Example], chance: random.Random) -> list[Example]:
    swapper = Swapper(training, chance)
    schema = Schema(training)
    made = [dataclasses.replace(example, text=swapper.swap(example)) for example in training]
    made += [cut for example in training if (cut := schema.cut(example, chance)) != example]

    alone = [example for example in training if example.previous is None and example.label != NONE]
    alike: dict[tuple[int, bool], list[Example]] = {}
    for example in alone:
        alike.setdefault((example.label, example.text.isascii()), []).append(example)

    def after_one_of(label: int, example: Example) -> Example:
        first = chance.choice(alike[label, example.text.isascii()])
        join = ". " if example.text.isascii() else chance.choice(",。?")
        return dataclasses.replace(example, text=swapper.swap(first) + join + swapper.swap(example))

    # A request that starts with figures and ends in an open question is an open question.
    open_ones = [example for example in alone if example.label == ANALYSIS]
    made += [after_one_of(DATA, one) for one in chance.sample(open_ones, int(len(alone) * FIGURES_THEN_OPEN))]
    made += [after_one_of(one.label, one) for one in chance.sample(alone, int(len(alone) * TWO_OF_A_TYPE))]
    return made
