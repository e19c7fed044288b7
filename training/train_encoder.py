#!/usr/bin/env python3
"""Trains one language's adapters on the examples in that language."""

import argparse
import random
import time

import torch
from safetensors.torch import load_file, save_file

import examples
from encoder import BASES, Base, Batch, Encoder, token_ids
from examples import Example
from tokens import Schema

SEED = 0
BATCH = 32
# Each is a number of examples to go through, as a multiple of all. Past the first, they are drawn
# with a lean towards those that the encoder got wrong, since most are too easy to teach it more.
ROUNDS = {"chinese": (1.0, 0.2), "english": (1.0, 0.5, 0.5)}
# For the adapters, and for the head.
RATES = {"chinese": (5e-4, 5e-4), "english": (8e-4, 1e-2)}
# Added to an example's error, so that an easy one is still drawn at times.
LEAST_ERROR = 0.03
WARM_UP = 0.05
SMOOTHING = 0.05
# The share of tokens that are hidden, so that no one word has to carry a question.
MASKED = 0.05
MIN_TOKENS_TO_MASK = 11
# To add a few files, each of their examples is taken this often, among so many of the others for each.
ADDED_REPEATS = 3
OTHERS_FOR_EACH = 4
ADDED_RATE_SHARE = 0.3


def fit(
    base: Base, encoder: Encoder, training: list[Example], rounds: tuple[float, ...], rate_share: float
) -> None:
    torch.set_flush_denormal(True)
    chance = random.Random(SEED)
    tokenizer = base.tokenizer()
    mask = tokenizer.token_to_id("[MASK]")
    schema = Schema(training)
    right = examples.right_classes(training)
    errors = torch.ones(len(training))
    groups = [[*encoder.norm.parameters(), *encoder.layers.parameters()], [*encoder.head.parameters()]]
    optimizer = torch.optim.AdamW([{"params": group} for group in groups], weight_decay=0.01, fused=True)

    def row(index: int) -> list[int]:
        ids = token_ids(tokenizer, schema.cut(training[index], chance).text)
        if len(ids) >= MIN_TOKENS_TO_MASK:
            ids[1:-1] = [mask if chance.random() < MASKED else token for token in ids[1:-1]]
        return ids

    counts = [int(share * len(training)) for share in rounds]
    seen = 0
    began = time.monotonic()
    for count in counts:
        drawn = torch.multinomial(errors + LEAST_ERROR, count)
        for step, indexes in enumerate(drawn[torch.randperm(count)].split(BATCH)):
            logits = encoder(Batch([row(index) for index in indexes.tolist()]))
            torch.autograd.backward(examples.loss(logits, right[indexes], SMOOTHING))
            errors[indexes] = (logits.detach().softmax(-1) * ~right[indexes]).sum(-1)
            seen += len(indexes)
            done = seen / sum(counts)
            share_of_rate = min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            for group, rate in zip(optimizer.param_groups, RATES[base.language], strict=True):
                group["lr"] = rate * rate_share * share_of_rate
            torch.nn.utils.clip_grad_norm_(encoder.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            if step % 25 == 0:
                error = errors[indexes].mean()
                print(f"{time.monotonic() - began:.0f} s: {done:.1%} done, error {error:.3f}", flush=True)


def with_rehearsal(training: list[Example], kinds: list[str]) -> list[Example]:
    """The examples of these kinds, among enough of the others that those aren't forgotten."""
    added = [one for one in training if one.kind in kinds]
    others = [one for one in training if one.kind not in kinds]
    if not added:
        raise SystemExit(f"no example in this language is in {kinds}")
    count = min(len(others), len(added) * OTHERS_FOR_EACH)
    return added * ADDED_REPEATS + random.Random(SEED).sample(others, count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=BASES)
    parser.add_argument(
        "--add", nargs="+", metavar="NAME", help="go on from the saved adapters, to learn examples/NAME.csv"
    )
    arguments = parser.parse_args()
    base = BASES[arguments.language]
    training = [one for one in examples.read(examples.EXAMPLES) if base.reads(one.text)]
    torch.manual_seed(SEED)
    encoder = Encoder(base.weights())
    if arguments.add:
        encoder.load_state_dict(load_file(base.adapters))
        fit(base, encoder, with_rehearsal(training, arguments.add), (1.0,), ADDED_RATE_SHARE)
    else:
        fit(base, encoder, training, ROUNDS[base.language], 1.0)
    save_file({name: tensor.bfloat16() for name, tensor in encoder.state_dict().items()}, base.adapters)


if __name__ == "__main__":
    main()
