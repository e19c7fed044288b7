"""The built-in model, as src/model/built_in.rs runs it, and how it is fitted."""

import math
import random
from collections import Counter

import torch
from torch import nn
from torch.nn import functional

import examples
import features
from augment import variants
from examples import CLASSES, Example

SEED = 0
WIDTH = 16
HIDDEN = 48
# A feature that fewer examples have is left out.
MIN_EXAMPLES = 2
EPOCHS = 8
BATCH = 48
# Each step hides this share of the features, and of whole positions.
DROPPED_FEATURES = 0.4
DROPPED_POSITIONS = 0.1
SMOOTHING = 0.05
VECTOR_RATE, LINEAR_RATE, LAYER_RATE = 0.1, 0.5, 2e-3


class BuiltIn(nn.Module):
    """Row 0 of each table stands for a feature that is absent or unknown, and stays zero."""

    def __init__(self, training: list[Example]) -> None:
        super().__init__()
        counts = Counter(
            key
            for example in training
            for key in {
                key for position in features.positions(example.text) for key in position if key is not None
            }
        )
        self.keys = sorted(key for key, count in counts.items() if count >= MIN_EXAMPLES)
        self.row_of: dict[int | None, int] = {key: row for row, key in enumerate(self.keys, start=1)}
        self.rarity = torch.tensor([0.0, *(1 + math.log(len(training) / counts[key]) for key in self.keys)])
        vectors = torch.randn(len(self.rarity), WIDTH) * 0.02 * (self.rarity > 0)[:, None]
        self.vectors = nn.Parameter(vectors)
        self.linear = nn.Parameter(torch.zeros(len(self.rarity), CLASSES))
        self.hidden = nn.Linear(3 * WIDTH, HIDDEN)
        self.output = nn.Linear(3 * WIDTH + HIDDEN, CLASSES)

    def rows(self, text: str) -> torch.Tensor:
        return torch.tensor(
            [[self.row_of.get(key, 0) for key in position] for position in features.positions(text)]
        )

    def forward(self, rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The scores of the pooled part and of the linear part, for questions of one length."""
        count = rows.shape[1]
        kept = 1.0
        if self.training:
            rows = rows * (torch.rand(rows.shape) > DROPPED_FEATURES)
            rows = rows * (torch.rand(*rows.shape[:2], 1) > DROPPED_POSITIONS)
            kept = 1 - DROPPED_FEATURES

        vectors = functional.embedding(rows, self.vectors, padding_idx=0, sparse=True).sum(2) / kept
        first_to_last = torch.linspace(-1, 1, count)[None, :, None]
        sums = torch.cat([vectors.sum(1), (vectors * first_to_last).sum(1)], 1) / math.sqrt(count)
        pooled = functional.dropout(torch.cat([vectors.amax(1), sums], 1), 0.15, self.training)
        pooled_scores = self.output(torch.cat([pooled, self.hidden(pooled).relu()], 1))

        rarity = self.rarity[rows.flatten(1)]
        weights = functional.embedding(rows.flatten(1), self.linear, padding_idx=0, sparse=True)
        length = rarity.norm(dim=1, keepdim=True).clamp(min=1) * math.sqrt(kept)
        return pooled_scores, (weights * rarity[:, :, None]).sum(1) / length

    @torch.no_grad()
    def predict(self, texts: list[str]) -> tuple[torch.Tensor, torch.Tensor]:
        self.eval()
        rows = [self.rows(text) for text in texts]
        pooled, linear = torch.zeros(len(rows), CLASSES), torch.zeros(len(rows), CLASSES)
        for batch in examples.batches_of_one_length([len(one) for one in rows], 256):
            pooled[batch], linear[batch] = self(torch.stack([rows[index] for index in batch]))
        return pooled, linear


def fit(training: list[Example]) -> BuiltIn:
    """The two parts learn apart, so that each can catch what the other misses."""
    torch.manual_seed(SEED)
    torch.set_flush_denormal(True)
    chance = random.Random(SEED)
    model = BuiltIn(training)
    own_rows = [model.rows(example.text) for example in training]
    layers = [*model.hidden.parameters(), *model.output.parameters()]
    optimizers = [
        (torch.optim.Adagrad([model.vectors]), VECTOR_RATE),
        (torch.optim.Adagrad([model.linear]), LINEAR_RATE),
        (torch.optim.AdamW(layers, weight_decay=0.05, fused=True), LAYER_RATE),
    ]
    for epoch in range(EPOCHS):
        made = variants(training, chance)
        rows = own_rows + [model.rows(example.text) for example in made]
        right = examples.right_classes(training + made)
        batches = examples.batches_of_one_length([len(one) for one in rows], BATCH, chance)
        for number, batch in enumerate(batches):
            left = 1 - (epoch + number / len(batches)) / EPOCHS
            parts = model(torch.stack([rows[index] for index in batch]))
            losses = [examples.loss(scores, right[batch], SMOOTHING) for scores in parts]
            torch.autograd.backward(torch.stack(losses).sum() * len(batch) / BATCH)
            for optimizer, rate in optimizers:
                optimizer.param_groups[0]["lr"] = rate * min(1.0, 2 * left)
                optimizer.step()
                optimizer.zero_grad()
    return model
