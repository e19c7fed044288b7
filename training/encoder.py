"""The first layers of bert-base-chinese, with low-rank adapters and a head of five outputs."""

import math

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import nn
from torch.nn import functional

from examples import CLASSES, batches_of_one_length

BASE = "google-bert/bert-base-chinese"
REVISION = "8f23c25b06e129b6c986331a13d8d025a92cf0ea"
LAYERS = 6
WIDTH = 768
HEADS = 12
RANK = 16
EPSILON = 1e-12
# Of a longer question, the encoder reads the first and the last half of this.
MAX_TOKENS = 64

Weights = dict[str, torch.Tensor]


def base_weights() -> Weights:
    return load_file(hf_hub_download(BASE, "model.safetensors", revision=REVISION))


def base_tokenizer() -> Tokenizer:
    return Tokenizer.from_file(hf_hub_download(BASE, "tokenizer.json", revision=REVISION))


def token_ids(tokenizer: Tokenizer, text: str) -> list[int]:
    ids: list[int] = tokenizer.encode(text).ids
    if len(ids) <= MAX_TOKENS:
        return ids
    return ids[: MAX_TOKENS // 2] + ids[-MAX_TOKENS // 2 :]


class Adapted(nn.Module):
    """A frozen linear layer, plus the product of two thin matrices that are trained."""

    def __init__(self, base: Weights, name: str) -> None:
        super().__init__()
        self.frozen = base[f"{name}.weight"].bfloat16()
        outputs, inputs = self.frozen.shape
        self.down = nn.Parameter(torch.randn(RANK, inputs) / math.sqrt(inputs))
        self.up = nn.Parameter(torch.zeros(outputs, RANK))
        self.bias = nn.Parameter(base[f"{name}.bias"].clone())

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x.to(self.frozen.dtype)
        change = functional.linear(functional.linear(x, self.down.to(x.dtype)), self.up.to(x.dtype))
        return functional.linear(x, self.frozen, self.bias.to(x.dtype)) + change


def layer_norm(base: Weights, name: str) -> nn.LayerNorm:
    norm = nn.LayerNorm(WIDTH, eps=EPSILON)
    norm.load_state_dict({"weight": base[f"{name}.gamma"], "bias": base[f"{name}.beta"]})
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

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        rows, length, _ = x.shape
        query, key, value = (
            part(x).float().view(rows, length, HEADS, -1).transpose(1, 2)
            for part in (self.query, self.key, self.value)
        )
        attended = functional.scaled_dot_product_attention(query, key, value)
        x = self.mix_norm(x + self.mix(attended.transpose(1, 2).reshape(rows, length, WIDTH)))
        output: torch.Tensor = self.narrow_norm(x + self.narrow(functional.gelu(self.widen(x))))
        return output


class Encoder(nn.Module):
    """All the rows of a batch have one length, so there is no padding to mask."""

    def __init__(self, base: Weights) -> None:
        super().__init__()
        self.words = base["bert.embeddings.word_embeddings.weight"]
        positions = base["bert.embeddings.position_embeddings.weight"][:MAX_TOKENS]
        self.positions = positions + base["bert.embeddings.token_type_embeddings.weight"][0]
        self.norm = layer_norm(base, "bert.embeddings.LayerNorm")
        self.layers = nn.Sequential(
            *(Layer(base, f"bert.encoder.layer.{number}") for number in range(LAYERS))
        )
        self.head = nn.Linear(WIDTH, CLASSES)

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        x = self.norm(self.words[ids] + self.positions[: ids.shape[1]])
        pooled: torch.Tensor = self.layers(functional.dropout(x, 0.1, self.training)).mean(1)
        return pooled

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.head(functional.dropout(self.embed(ids), 0.1, self.training))
        return logits


@torch.no_grad()
def predict(encoder: Encoder, tokenizer: Tokenizer, texts: list[str]) -> torch.Tensor:
    encoder.eval()
    rows = [token_ids(tokenizer, text) for text in texts]
    logits = torch.zeros(len(rows), CLASSES)
    for batch in batches_of_one_length([len(row) for row in rows], 64):
        logits[batch] = encoder(torch.tensor([rows[index] for index in batch]))
    return logits
