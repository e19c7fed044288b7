#!/usr/bin/env python3
"""Trains one language's adapters on the examples in that language."""

import argparse
import random
import time

import torch
from safetensors.torch import save_file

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


def fit(base: Base, training: list[Example]) -> Encoder:
    torch.manual_seed(SEED)
    torch.set_flush_denormal(True)
    chance = random.Random(SEED)
    tokenizer = base.tokenizer()
    mask = tokenizer.token_to_id("[MASK]")
    encoder = Encoder(base.weights())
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

    counts = [int(share * len(training)) for share in ROUNDS[base.language]]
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
                group["lr"] = rate * share_of_rate
            torch.nn.utils.clip_grad_norm_(encoder.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            if step % 25 == 0:
                error = errors[indexes].mean()
                print(f"{time.monotonic() - began:.0f} s: {done:.1%} done, error {error:.3f}", flush=True)
    return encoder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=BASES)
    base = BASES[parser.parse_args().language]
    encoder = fit(base, [one for one in examples.read(examples.EXAMPLES) if base.reads(one.text)])
    save_file({name: tensor.bfloat16() for name, tensor in encoder.state_dict().items()}, base.adapters)


if __name__ == "__main__":
    main()
