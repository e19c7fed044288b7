#!/usr/bin/env python3
"""Trains the built-in model on the examples, and writes models/built-in.safetensors."""

import json

import torch
from safetensors.torch import save_file

import examples
from built_in import BuiltIn, fit
from examples import Example

FOLDS = 4
# src/model/index.rs needs the keys in the order of their products with this.
SPREAD = 0x9E3779B1
# These teach what no other file does, so no fold leaves them out.
ALWAYS_FITTED = ("small-talk", "follow-ups")


def held_out_scores(training: list[Example]) -> tuple[torch.Tensor, list[Example]]:
    """Each file's scores from a model that never saw it, with the two parts side by side."""
    kinds = sorted({example.kind for example in training if not example.kind.startswith(ALWAYS_FITTED)})
    scores, held_out = [], []
    for fold in range(FOLDS):
        left_out = set(kinds[fold::FOLDS])
        model = fit([example for example in training if example.kind not in left_out])
        unseen = [example for example in training if example.kind in left_out]
        scores.append(torch.stack(model.predict([example.text for example in unseen]), -1))
        held_out += unseen
    return torch.cat(scores), held_out


def calibrate(scores: torch.Tensor, held_out: list[Example]) -> torch.Tensor:
    """The weight of each part that makes the probabilities truest on kinds that weren't seen."""
    weights = torch.full((2,), 0.5, requires_grad=True)
    right = examples.right_classes(held_out)
    optimizer = torch.optim.Adam([weights], lr=0.02)
    for _ in range(200):
        optimizer.zero_grad()
        torch.autograd.backward(examples.loss(scores @ weights, right))
        optimizer.step()
    return weights.detach()


@torch.no_grad()
def save(model: BuiltIn, weights: torch.Tensor) -> None:
    """Rounds the tables to bytes, in the model too, so that what it predicts next is what ships."""
    model.output.weight *= weights[0]
    model.output.bias *= weights[0]
    model.linear *= weights[1]
    table = torch.cat([model.vectors, model.linear, model.rarity[:, None]], 1)
    scales = table.abs().amax(0) / 127
    rounded = (table / scales).round()
    vectors, linear, rarity = (rounded * scales).split([model.vectors.shape[1], examples.CLASSES, 1], 1)
    model.vectors.copy_(vectors)
    model.linear.copy_(linear)
    model.rarity = rarity.flatten()
    keys = sorted(model.keys, key=lambda key: key * SPREAD % 2**32)
    tensors = {
        "keys": torch.tensor(keys).to(torch.uint32),
        "rows": rounded[[model.row_of[key] for key in keys]].to(torch.int8),
        "scales": scales,
        **{
            name: tensor
            for name, tensor in model.state_dict().items()
            if name.startswith(("hidden", "output"))
        },
    }
    save_file(tensors, examples.MODELS / "built-in.safetensors", metadata={"format": "1"})


def main() -> None:
    training = examples.read(examples.EXAMPLES)
    scores, held_out = held_out_scores(training)
    weights = calibrate(scores, held_out)
    print("weights of the parts:", weights.tolist())
    print("left-out kinds:", json.dumps(examples.accuracy_by_kind(scores @ weights, held_out)))

    model = fit(training)
    save(model, weights)
    development = examples.read(examples.DEVELOPMENT)
    pooled, linear = model.predict([example.text for example in development])
    print("development set:", json.dumps(examples.accuracy_by_kind(pooled + linear, development)))
    examples.write_reference("built-in", pooled + linear, development)


if __name__ == "__main__":
    main()
