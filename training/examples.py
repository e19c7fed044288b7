"""The training examples and the development set, as the models see them."""

import csv
import functools
import json
import random
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import opencc
import torch

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "training/examples"
DEVELOPMENT = ROOT / "tests/development"
MODELS = ROOT / "models"

# The order of the models' outputs, as `Class` has it in src/model/scores.rs.
LABELS = ["DataQuery", "AnalysisBreak", "Knowledge", "none"]
FOLLOW_UP = 4
CLASSES = 5
SIMPLIFIER = opencc.OpenCC("t2s")


@dataclass(frozen=True)
class Example:
    typed: str
    # As the models read it.
    text: str
    label: int
    # The type of the turn before, if there is one.
    previous: int | None
    # The file that it stands in. Each file is one kind of question or one trade.
    kind: str


# Those of build.rs's own foldings that the examples have a use for.
LOOK_ALIKES = str.maketrans("‘’ʼ", "'''", "\u200b\u200d\ufe0f\ufeff")


@functools.cache
def fold_character(character: str) -> str:
    return str(SIMPLIFIER.convert(unicodedata.normalize("NFKC", character).lower()))


def fold(text: str) -> str:
    """As src/text/fold.rs folds, less any punctuation at the end, which says nothing of the type."""
    folded = "".join(fold_character(character) for character in text.strip())
    folded = re.sub(" +", " ", folded.translate(LOOK_ALIKES))
    return unicodedata.normalize("NFC", folded).rstrip("?!.,;:~。、 ")


def read(folder: Path) -> list[Example]:
    examples = []
    for path in sorted(folder.glob("*.csv")):
        with path.open(encoding="utf-8-sig", newline="") as file:
            for row in csv.DictReader(file):
                previous = LABELS.index(row["previous"]) if row.get("previous") else None
                label = LABELS.index(row["expected"])
                examples.append(Example(row["query"], fold(row["query"]), label, previous, path.stem))
    return examples


def right_classes(examples: list[Example]) -> torch.Tensor:
    """Which outputs give each example its label.

    No row is labelled as a follow-up. That output means "the type of the turn before", so it is
    right wherever that type is, and a model learns to use it where nothing else would do.
    """
    right = torch.zeros(len(examples), CLASSES, dtype=torch.bool)
    for row, example in enumerate(examples):
        right[row, example.label] = True
        right[row, FOLLOW_UP] = example.previous == example.label
    return right


def loss(logits: torch.Tensor, right: torch.Tensor, smoothing: float = 0.0) -> torch.Tensor:
    log_probabilities = logits.float().log_softmax(-1)
    likelihood = log_probabilities.masked_fill(~right, -1e9).logsumexp(-1)
    return -((1 - smoothing) * likelihood + smoothing * log_probabilities.mean(-1)).mean()


def accuracy_by_kind(logits: torch.Tensor, examples: list[Example]) -> dict[str, float]:
    is_right = right_classes(examples).gather(1, logits.argmax(-1, keepdim=True)).flatten().tolist()
    by_kind: dict[str, list[bool]] = {}
    for example, one in zip(examples, is_right, strict=True):
        by_kind.setdefault(example.kind, []).append(one)
    return {kind: round(sum(each) / len(each), 3) for kind, each in by_kind.items()}


def batches_of_one_length(
    lengths: list[int], size: int, chance: random.Random | None = None
) -> list[list[int]]:
    """Indexes into `lengths`, in a random order if there is a `chance` to draw it from."""
    order = chance.sample(range(len(lengths)), len(lengths)) if chance else range(len(lengths))
    by_length: dict[int, list[int]] = {}
    for index in order:
        by_length.setdefault(lengths[index], []).append(index)
    batches = [
        same[start : start + size] for same in by_length.values() for start in range(0, len(same), size)
    ]
    if chance:
        chance.shuffle(batches)
    return batches


def write_reference(model: str, logits: torch.Tensor, examples: list[Example]) -> None:
    """Some questions with their scores here, which the Rust tests must get too."""
    longest = max(range(len(examples)), key=lambda index: len(examples[index].text))
    lines = [
        json.dumps(
            {"query": examples[index].typed, "scores": [round(x, 3) for x in logits[index].tolist()]},
            ensure_ascii=False,
        )
        for index in [*range(0, len(examples), 20), longest]
    ]
    (ROOT / f"tests/fixtures/{model}-scores.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")
