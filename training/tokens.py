"""What a request's tokens can do to the text that the models read, as src/protocol/wording.rs has it.

A name of the user's own data is read as typed, unless it holds a cue word, as 退货原因 does. Then an
everyday name may stand in for it.
"""

import dataclasses
import random
import re
from collections import Counter
from itertools import pairwise

import jieba

from examples import LABELS, MODELS, Example

CUE_WORDS = frozenset((MODELS / "cue-words.txt").read_text(encoding="utf-8").split())
# Few columns' names end in these.
VERBS = frozenset(("为什么", "如何", "怎么", "解释", "分析", "计算"))
STAND_INS = ("销售额", "地区", "北京", "日期", "订单表")
# How likely a site is to have any one of the names as a column.
IN_SCHEMA = 0.5


def misleading_names(training: list[Example]) -> set[str]:
    """A word and then a cue word, where data questions have the pair more often than others do."""
    balance: Counter[str] = Counter()
    for example in training:
        if not any(cue in example.text for cue in CUE_WORDS):
            continue
        for word, cue in pairwise(jieba.lcut(example.text, HMM=False)):
            if cue in CUE_WORDS - VERBS and word not in CUE_WORDS and len(word) > 1:
                balance[word + cue] += 3 if LABELS[example.label] == "DataQuery" else -1
    return {name for name, count in balance.items() if count > 0}


class Schema:
    """A made-up site's columns."""

    def __init__(self, training: list[Example]) -> None:
        self.pattern = re.compile("|".join(map(re.escape, sorted(misleading_names(training)))))

    def cut(self, example: Example, chance: random.Random) -> Example:
        """The example as the models would read it in a request from such a site."""
        if chance.random() > IN_SCHEMA:
            return example
        # Beside another cue word, as in 分析退货原因, the name is likely meant as its words.
        rest = self.pattern.sub(" ", example.text)
        if any(cue in rest for cue in CUE_WORDS):
            return example
        text = self.pattern.sub(lambda _: chance.choice(STAND_INS), example.text)
        return dataclasses.replace(example, text=text)
