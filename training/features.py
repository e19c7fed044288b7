"""The built-in model's features, as src/model/features.rs has them."""

import re

import xxhash

UNIT = re.compile(r"[a-z]+|[0-9]+|\S")
STEM_LETTERS = 5
NUMBER, START, END = 0x110000, 0x110001, 0x110002
ALL_BITS = (1 << 64) - 1

Position = list[int | None]


def pair(first: int, second: int) -> int:
    mixed = ((first + 1) * 0x9E3779B97F4A7C15) & ALL_BITS
    return (((mixed << 31) | (mixed >> 33)) & ALL_BITS) ^ second


def positions(text: str) -> list[Position]:
    """For each unit and for the end, the lower halves of the keys of the features that end there."""
    found: list[Position] = []
    previous, before_that = START, None
    for piece in UNIT.findall(text):
        is_word = "a" <= piece[0] <= "z"
        if is_word:
            unit = xxhash.xxh3_64_intdigest(piece.encode())
        else:
            unit = NUMBER if "0" <= piece[0] <= "9" else ord(piece)
        has_stem = is_word and len(piece) >= STEM_LETTERS
        stem = ~xxhash.xxh3_64_intdigest(piece[:STEM_LETTERS].encode()) if has_stem else None
        found.append(
            [unit, pair(previous, unit), None if before_that is None else ~pair(before_that, unit), stem]
        )
        previous, before_that = unit, previous
    found.append([None, pair(previous, END), None, None])
    return [[None if key is None else key & 0xFFFFFFFF for key in position] for position in found]
