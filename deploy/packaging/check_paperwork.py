#!/usr/bin/env python3
"""Checks an unpacked package's paperwork: against CycloneDX's schema, the binary and itself."""

import argparse
import hashlib
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

# One of each kind of thing that is in every package.
EXPECTED = {
    "pingora-proxy",
    "SQLite",
    "OpenCC dictionaries",
    "Rust standard library",
    "preact",
    "google-bert/bert-base-chinese",
}
# One for the tests, one for build.rs, and a macro.
NOT_LINKED = {"proptest", "ferrous-opencc", "serde_derive"}


def faults(prefix: Path) -> Iterator[str]:
    documents = prefix / "share/doc/intentgate"
    text = (documents / "intentgate.cdx.json").read_text(encoding="utf-8")
    if error := JsonStrictValidator(SchemaVersion.V1_6).validate_str(text):
        yield f"the list isn't CycloneDX 1.6: {str(error).splitlines()[0]}"
        return
    contents = json.loads(text)
    root, components = contents["metadata"]["component"], contents["components"]

    if root["hashes"][0]["content"] != hashlib.sha256((prefix / "bin/intentgate").read_bytes()).hexdigest():
        yield "the list is of another binary"
    names = {each["name"] for each in components}
    yield from (f"the list lacks {name}" for name in sorted(EXPECTED - names))
    yield from (f"the list has {name}, which isn't linked" for name in sorted(NOT_LINKED & names))
    refs = {each["bom-ref"] for each in components}
    used = {ref for each in contents["dependencies"] for ref in each["dependsOn"]}
    yield from (f"{ref} is in only one of the list and its graph" for ref in sorted(refs ^ used))
    has_encoder = (prefix / "share/intentgate/model/model.json").is_file()
    for each in components:
        if each["type"] == "machine-learning-model" and (each["scope"] == "required") != has_encoder:
            yield f"the list is wrong about whether the package has {each['name']}"

    notices = (documents / "third-party-notices.txt").read_text(encoding="utf-8")
    entries = dict(re.findall(r"^(\S.*)\n((?:    .*\n)+)", notices, re.M))
    texts = set(re.findall(r"^=+ (\[\d+\]) =+\n\n\s*(?!=+ \[)\S", notices, re.M))
    for each in components:
        heading = f"{each['name']} {each.get('version', '')}".strip()
        cited = set(re.findall(r"\[\d+\]", entries.get(heading, "").partition("Licence: ")[2]))
        if not cited or not cited <= texts:
            yield f"the notices have no licence text for {heading}"
    if not (documents / "rust-std-notices.html").is_file():
        yield "the notices of Rust's standard library are missing"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the folder that has bin/ and share/")
    if found := list(faults(parser.parse_args().prefix)):
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
