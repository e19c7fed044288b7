"""A pretrained BERT, with low-rank adapters and a head of five outputs. There is one for each language."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import nn
from torch.nn import functional

from examples import CLASSES, MODELS

LAYERS = 12
HEADS = 12
RANK = 16
EPSILON = 1e-12
# Of a longer question, the encoder reads the first and the last half of this.
MAX_TOKENS = 64

Weights = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Base:
    """As src/model/encoder/base.rs has it."""

    language: str
    name: str
    revision: str

    def file(self, name: str) -> str:
        return str(hf_hub_download(self.name, name, revision=self.revision))

    def weights(self) -> Weights:
        """Under one set of names, though older checkpoints have others."""
        return {
            name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
            for name, tensor in load_file(self.file("model.safetensors")).items()
        }

    def tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(self.file("tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    def reads(self, text: str) -> bool:
        return self.language == ("chinese" if re.search("[一-鿿]", text) else "english")

    @property
    def adapters(self) -> Path:
        return MODELS / f"{self.language}-adapters.safetensors"


BASES = {
    "chinese": Base("chinese", "google-bert/bert-base-chinese", "8f23c25b06e129b6c986331a13d8d025a92cf0ea"),
    "english": Base("english", "intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52"),
}


def token_ids(tokenizer: Tokenizer, text: str) -> list[int]:
    ids: list[int] = tokenizer.encode(text).ids
    if len(ids) <= MAX_TOKENS:
        return ids
    return ids[: MAX_TOKENS // 2] + ids[-MAX_TOKENS // 2 :]


class Batch:
    """Sequence packing: several questions share a row, so that next to no time goes on padding."""

    def __init__(self, questions: list[list[int]]) -> None:
        # For each token: its id, its position in its question, and its question's number.
        rows: list[list[tuple[int, int, int]]] = []
        for number, ids in sorted(enumerate(questions), key=lambda pair: -len(pair[1])):
            row = next((row for row in rows if len(row) + len(ids) <= MAX_TOKENS), None)
            if row is None:
                rows.append(row := [])
            row += [(token, position, number) for position, token in enumerate(ids)]
        padded = torch.tensor([row + [(0, 0, -1)] * (MAX_TOKENS - len(row)) for row in rows])
        self.ids, self.positions, numbers = padded.unbind(-1)
        self.may_attend = (numbers[:, :, None] == numbers[:, None, :])[:, None]
        is_own_token = numbers.flatten() == torch.arange(len(questions))[:, None]
        self.mean_pooling = is_own_token / is_own_token.sum(1, keepdim=True)


class Adapted(nn.Module):
    """A frozen linear layer, plus the product of two thin matrices that are trained."""

    def __init__(self, base: Weights, name: str) -> None:
        super().__init__()
        self.frozen = base[f"{name}.weight"]
        outputs, inputs = self.frozen.shape
        self.down = nn.Parameter(torch.randn(RANK, inputs) / math.sqrt(inputs))
        self.up = nn.Parameter(torch.zeros(outputs, RANK))
        self.bias = nn.Parameter(base[f"{name}.bias"].clone())

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        change = functional.linear(functional.linear(x, self.down), self.up)
        return functional.linear(x, self.frozen, self.bias) + change


def layer_norm(base: Weights, name: str) -> nn.LayerNorm:
    weights = {part: base[f"{name}.{part}"] for part in ("weight", "bias")}
    norm = nn.LayerNorm(len(weights["bias"]), eps=EPSILON)
    norm.load_state_dict(weights)
    return norm


class Layer(nn.Module):
    def __init__(self, base: Weights, name: str) -> None:
        super().__init__()
        self.query = Adapted(base, f"{name}.attention.self.query")
        self.key = Adapted(base, f"{name}.attention.self.key")
        self.value = Adapted(base, f"{name}.attention.self.value")
        self.mix = Adapted(base, f"{name}.attention.output.dense")
        self.mix_norm = layer_norm(base, f"{name}.attention.output.LayerNorm")
        self.widen = Adapted(base, f"{name}.intermediate.dense")
        self.narrow = Adapted(base, f"{name}.output.dense")
        self.narrow_norm = layer_norm(base, f"{name}.output.LayerNorm")

    def forward(self, x: torch.Tensor, batch: Batch) -> torch.Tensor:
        query, key, value = (
            part(x).unflatten(2, (HEADS, -1)).transpose(1, 2) for part in (self.query, self.key, self.value)
        )
        attended = functional.scaled_dot_product_attention(query, key, value, batch.may_attend)
        x = self.mix_norm(x + self.mix(attended.transpose(1, 2).flatten(2)))
        output: torch.Tensor = self.narrow_norm(x + self.narrow(functional.gelu(self.widen(x))))
        return output


class Encoder(nn.Module):
    def __init__(self, base: Weights) -> None:
        super().__init__()
        self.words = base["embeddings.word_embeddings.weight"]
        self.width = self.words.shape[1]
        positions = base["embeddings.position_embeddings.weight"][:MAX_TOKENS]
        self.positions = positions + base["embeddings.token_type_embeddings.weight"][0]
        self.norm = layer_norm(base, "embeddings.LayerNorm")
        self.layers = nn.ModuleList(Layer(base, f"encoder.layer.{number}") for number in range(LAYERS))
        self.head = nn.Linear(self.width, CLASSES)

    def forward(self, batch: Batch) -> torch.Tensor:
        x = self.norm(self.words[batch.ids] + self.positions[batch.positions])
        x = functional.dropout(x, 0.1, self.training)
        for layer in self.layers:
            x = layer(x, batch)
        pooled = batch.mean_pooling @ x.flatten(0, 1)
        logits: torch.Tensor = self.head(functional.dropout(pooled, 0.1, self.training))
        return logits


@torch.no_grad()
def predict(encoder: Encoder, tokenizer: Tokenizer, texts: list[str]) -> torch.Tensor:
    encoder.eval()
    rows = [token_ids(tokenizer, text) for text in texts]
    return torch.cat([encoder(Batch(rows[start : start + 48])) for start in range(0, len(rows), 48)])
