#!/usr/bin/env python3
"""Trains the encoder's adapters on the shipped examples."""

import random
import time

import torch
from safetensors.torch import save_file

import examples
from encoder import Encoder, base_tokenizer, base_weights, predict, token_ids

SEED = 0
EPOCHS = 2
# A step takes several small batches, since one length alone leans towards one type.
BATCH = 16
BATCHES_A_STEP = 3
RATE = 8e-4
WARM_UP = 0.05
SMOOTHING = 0.05
# The share of tokens that are hidden, so that no one word has to carry a question.
MASKED = 0.05
ADAPTERS = examples.MODELS / "adapters.safetensors"


def main() -> None:
    torch.manual_seed(SEED)
    chance = random.Random(SEED)
    tokenizer = base_tokenizer()
    encoder = Encoder(base_weights())
    training = examples.read(examples.EXAMPLES)
    development = examples.read(examples.DEVELOPMENT)
    rows = [token_ids(tokenizer, example.text) for example in training]
    right = examples.right_classes(training)
    optimizer = torch.optim.AdamW(encoder.parameters(), lr=RATE, weight_decay=0.01, fused=True)

    began = time.monotonic()
    for epoch in range(EPOCHS):
        encoder.train()
        batches = examples.batches_of_one_length([len(row) for row in rows], BATCH, chance)
        for number, batch in enumerate(batches, start=1):
            ids = torch.tensor([rows[index] for index in batch])
            if ids.shape[1] > 10:
                ids[:, 1:-1].masked_fill_(
                    torch.rand(ids[:, 1:-1].shape) < MASKED, tokenizer.token_to_id("[MASK]")
                )
            loss = examples.loss(encoder(ids), right[batch], SMOOTHING)
            torch.autograd.backward(loss * len(batch) / (BATCH * BATCHES_A_STEP))
            if number % BATCHES_A_STEP == 0:
                done = (epoch + number / len(batches)) / EPOCHS
                optimizer.param_groups[0]["lr"] = RATE * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
                torch.nn.utils.clip_grad_norm_(encoder.parameters(), 1.0)
                optimizer.step()
                optimizer.zero_grad()
            if number % 100 == 0:
                print(f"{time.monotonic() - began:.0f} s: batch {number} of {len(batches)}", flush=True)
        logits = predict(encoder, tokenizer, [example.text for example in development])
        print(f"epoch {epoch + 1}: {examples.accuracy_by_kind(logits, development)}", flush=True)
        save_file({name: tensor.bfloat16() for name, tensor in encoder.state_dict().items()}, ADAPTERS)


if __name__ == "__main__":
    main()
