#!/usr/bin/env python3
"""Writes what a package must say of its contents: a CycloneDX list, and the third parties' notices.

It needs Python 3.11, readelf, and the Cargo and the compilers that built the binary.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
import time
import tomllib
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

HERE = Path(__file__).resolve().parent
REPO = HERE.parent.parent
OWN_LICENCE = "intentgate's owner has not chosen a licence for it, and this package grants none."
MACHINES = {"Advanced Micro Devices X86-64": "x86_64", "AArch64": "aarch64"}
LICENCE_FILE = re.compile(r"(^|\.)((un)?licen[sc]e|copying|copyright|notice|authors)(?!.*\.rs$)", re.I)
NOT_COMPILED = {".github", "assets", "benches", "examples", "tests"}
COPYRIGHT_LINE = re.compile(r"^[ \t*#/]*((?:Copyright:? +(?:\([cC]\)|©|\d{4})|\(C\) \d{4}).*)", re.M)
BLANK_IN_FORM = re.compile(r"[\[{<](yyyy|year)[\]}>]", re.I)

Json = dict[str, Any]


class Incomplete(Exception):
    """The paperwork would leave something out, or say something untrue."""


@dataclass
class Component:
    name: str
    version: str | None
    licence: str
    texts: list[str]
    type: str = "library"
    purl: str | None = None
    url: str | None = None
    description: str | None = None
    authors: list[str] = field(default_factory=list)
    sha256: str | None = None
    is_carried: bool = True
    uses: set[str] = field(default_factory=set)

    @property
    def ref(self) -> str:
        return self.purl or self.name

    @property
    def copyrights(self) -> list[str]:
        lines = (" ".join(line.split()) for text in self.texts for line in COPYRIGHT_LINE.findall(text))
        return list(dict.fromkeys(line for line in lines if not BLANK_IN_FORM.search(line)))


@dataclass
class Binary:
    content: bytes
    machine: str
    is_static: bool
    rust: str

    @classmethod
    def read(cls, path: Path) -> "Binary":
        report = run("readelf", "--file-header", "--segments", "--string-dump=.comment", str(path.resolve()))
        machine = find(r"Machine: +(.+)", report, "the binary's processor")[1]
        if machine not in MACHINES:
            raise Incomplete(f"{path} is for {machine}, which no package is made for")
        rust = find(r"rustc version (\S+)", report, "the version of Rust that built the binary")[1]
        return cls(path.read_bytes(), MACHINES[machine], " INTERP " not in report, rust)

    @property
    def target(self) -> str:
        return f"{self.machine}-unknown-linux-gnu"

    def named_crates(self) -> set[str]:
        """Those whose source files it names, for its panics' messages. That is some of them, not all."""
        paths = re.findall(rb"/registry/src/[\w.-]+/([\w-]+-\d+\.\d+\.\d+[\w.+-]*)/", self.content)
        return {path.decode() for path in paths}


def run(*command: str) -> str:
    environment = {**os.environ, "LC_ALL": "C", "CARGO_TERM_COLOR": "never"}
    return subprocess.check_output(command, cwd=REPO, env=environment, encoding="utf-8").strip()


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace").strip("\n")


def find(pattern: str, text: str, what: str) -> re.Match[str]:
    if match := re.search(pattern, text):
        return match
    raise Incomplete(f"can't find {what}")


@cache
def rust_documents() -> Path:
    return Path(run("rustc", "--print", "sysroot"), "share/doc/rust")


def standard_texts(licence: str, owner: str) -> list[str]:
    """For whatever names a licence and has no copy of it. Rust comes with the common ones."""
    names = [word for word in re.findall(r"[\w.+-]+", licence) if word not in ("AND", "OR", "WITH")]
    paths = [rust_documents() / "licenses" / f"{name}.txt" for name in names]
    if not paths or not all(path.is_file() for path in paths):
        raise Incomplete(f"{owner} has no licence file, and there is no standard text of {licence!r}")
    return [read(path) for path in paths]


def folder_of(package: Json) -> Path:
    return Path(package["manifest_path"]).parent


def licence_files(package: Json, others_folders: list[str]) -> list[Path]:
    folder = folder_of(package)
    return [
        path
        for path in sorted(folder.rglob("*"))
        if LICENCE_FILE.search(path.name)
        and path.is_file()
        and NOT_COMPILED.isdisjoint(path.relative_to(folder).parts)
        and not any(path.is_relative_to(folder / other) for other in others_folders)
    ]


def bundled_in(package: Json, entry: Json) -> Component:
    folder = folder_of(package)
    version = None
    if "version" in entry:
        file, pattern = entry["version"]
        parts = find(pattern, read(folder / file), f"{entry['name']}'s version in {folder / file}").groups()
        version = ".".join(str(int(part)) if part.isdigit() else part for part in parts)
    texts = [entry["text"]] if "text" in entry else [read(folder / file) for file in entry.get("texts", [])]
    return Component(
        entry["name"],
        version,
        entry["licence"],
        texts or standard_texts(entry["licence"], entry["name"]),
        type=entry.get("type", "library"),
        url=entry["url"],
        description=f"{entry['description']}. From the crate {package['name']} {package['version']}.",
    )


class Crates:
    """The crates that are linked for one target: no macro, and nothing that only builds or tests."""

    def __init__(self, target: str, bundled: dict[str, list[Json]]) -> None:
        metadata = json.loads(
            run("cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", target)
        )
        self.target = target
        self.bundled = bundled
        self.packages = {(each["name"], each["version"]): each for each in metadata["packages"]}
        self.root: Json = next(
            each for each in metadata["packages"] if each["id"] == metadata["resolve"]["root"]
        )
        locked = tomllib.loads(read(REPO / "Cargo.lock"))["package"]
        self.checksums = {(each["name"], each["version"]): each.get("checksum") for each in locked}
        self.linked: dict[str, Json] = {}
        self.uses: dict[str, set[str]] = {}
        # The graph in the metadata has the features of the tests too, so it has too many crates.
        ancestors: list[Json] = []
        for depth, package in self.tree("--edges=normal,no-proc-macro"):
            del ancestors[depth:]
            # One of our own counts as part of what uses it.
            if package["source"] is None and ancestors:
                package = ancestors[-1]
            elif ancestors:
                self.linked[self.purl(package)] = package
                self.uses.setdefault(self.purl(ancestors[-1]), set()).add(self.purl(package))
            ancestors.append(package)

    def tree(self, *options: str) -> Iterator[tuple[int, Json]]:
        tree = run("cargo", "tree", "--locked", "--target", self.target, "--prefix=depth", *options)
        for depth, name, version in re.findall(r"^(\d+)(\S+) v(\S+)", tree, re.M):
            yield int(depth), self.packages[name, version]

    @staticmethod
    def purl(package: Json) -> str:
        return f"pkg:cargo/{package['name']}@{quote(package['version'])}"

    def components(self) -> Iterator[Component]:
        builders = {self.purl(each): each for depth, each in self.tree("--edges=build", "--depth=1") if depth}
        for purl, package in sorted((self.linked | builders).items()):
            if (package["links"] or purl in builders) and package["name"] not in self.bundled:
                raise Incomplete(f"say in {HERE}/bundled.toml what the crate {package['name']} brings along")
            parts = [bundled_in(package, entry) for entry in self.bundled.get(package["name"], [])]
            if purl in self.linked:
                yield self.component(package, self.uses.get(purl, set()) | {part.ref for part in parts})
            yield from parts

    def component(self, package: Json, uses: set[str]) -> Component:
        name, version = package["name"], package["version"]
        if not package["license"]:
            raise Incomplete(f"the crate {name} names no licence")
        # Old crates write a choice with a slash.
        licence = re.sub(r" */ *", " OR ", package["license"])
        return Component(
            name,
            version,
            licence,
            [read(path) for path in self.files(package)] or standard_texts(licence, f"the crate {name}"),
            purl=self.purl(package),
            url=package["repository"],
            authors=[re.sub(r" *<.*", "", author) or author for author in package["authors"]],
            sha256=self.checksums[name, version],
            uses=uses,
        )

    def files(self, package: Json) -> list[Path]:
        """A repository of several crates may have published its licence with only one of them."""
        siblings = [
            other
            for other in self.linked.values()
            if package["repository"]
            and (other["repository"], other["license"]) == (package["repository"], package["license"])
        ]
        for each in [package, *siblings]:
            entries = self.bundled.get(each["name"], [])
            if files := licence_files(each, [name for entry in entries for name in entry.get("folders", [])]):
                return files
        return []

    def check_against(self, binary: Binary) -> None:
        listed = {f"{package['name']}-{package['version']}" for package in self.linked.values()}
        if unlisted := sorted(binary.named_crates() - listed):
            raise Incomplete(f"the binary wasn't built from this Cargo.lock: it has {', '.join(unlisted)}")


def page_libraries() -> Iterator[Component]:
    locked = json.loads(read(REPO / "deploy/editor/package-lock.json"))["packages"]
    notices = REPO / "workbench/src/vendor/LICENSE.txt"
    _, *fields = re.split(r"^== (\S+) (\S+) ==$", read(notices), flags=re.M)
    if not fields:
        raise Incomplete(f"{notices} names no library")
    for name, version, text in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        entry = locked.get(f"node_modules/{name}", {})
        if entry.get("version") != version:
            raise Incomplete(f"the page has {name} {version} and deploy/editor doesn't: bundle it again")
        yield Component(
            name,
            version,
            entry["license"],
            [text.strip()],
            purl=f"pkg:npm/{quote(name)}@{version}",
            description="JavaScript in the workbench's page.",
        )


def base_models(cards: dict[str, Json], has_encoder: bool) -> Iterator[Component]:
    source = read(REPO / "src/model/encoder/base.rs")
    revisions = dict(re.findall(r'name: "(.+)",\s+revision: "(.+)"', source))
    if revisions.keys() != cards.keys():
        raise Incomplete(f"{HERE}/bundled.toml must list the base models, which are {sorted(revisions)}")
    weights = (
        "The encoder's folder has its tokenizer, and its weights, changed: merged with those adapters and"
        " rounded to bytes."
        if has_encoder
        else "The rest of it is not in this package."
    )
    for name, revision in revisions.items():
        yield Component(
            name,
            revision,
            cards[name]["licence"],
            standard_texts(cards[name]["licence"], name),
            type="machine-learning-model",
            purl=f"pkg:huggingface/{name}@{revision}",
            url=f"https://huggingface.co/{name}",
            description=f"The binary has its small weights, and adapters that were trained on it. {weights}",
            authors=cards[name]["authors"],
            is_carried=has_encoder,
        )


def runtime(binary: Binary) -> Iterator[Component]:
    toolchain = run("rustc", "--version").split()[1]
    if toolchain != binary.rust:
        print(
            f"warning: Rust {binary.rust} built the binary, but its notices are {toolchain}'s",
            file=sys.stderr,
        )
    yield Component(
        "Rust standard library",
        binary.rust,
        "MIT OR Apache-2.0",
        standard_texts("MIT OR Apache-2.0", "Rust"),
        url="https://github.com/rust-lang/rust",
        description="rust-std-notices.html has its copyright lines, and those of the crates inside it.",
        authors=["The Rust Project Developers"],
    )
    if not binary.is_static:
        return

    # The binary doesn't say which C library it has, so this takes the one that its linker uses here.
    def linked_from(archive: str, name: str, licence: str, common_text: str, description: str) -> Component:
        path = Path(run(f"{binary.machine}-linux-gnu-gcc", f"-print-file-name={archive}")).resolve()
        owner = run("dpkg-query", "--search", str(path)).split(": ")[0]
        package, version = run("dpkg-query", "--show", "--showformat=${Package} ${Version}", owner).split()
        vendor = find(r'(?m)^ID="?(\w+)', read(Path("/etc/os-release")), "this system's name")[1]
        texts = [
            Path("/usr/share/doc", package, "copyright"),
            Path("/usr/share/common-licenses", common_text),
        ]
        return Component(
            name,
            version,
            licence,
            [read(text) for text in texts],
            purl=f"pkg:deb/{vendor}/{package}@{quote(version)}",
            description=f"Linked statically, from {vendor}'s package {package}. {description}",
        )

    yield linked_from(
        "libc.a",
        "GNU C Library",
        "LGPL-2.1-or-later",
        "LGPL-2.1",
        "Section 6 of its licence has whoever distributes this binary offer the library's source, and the"
        " means to link the program with a changed one.",
    )
    yield linked_from(
        "libgcc_eh.a",
        "GCC runtime library",
        "GPL-3.0-or-later WITH GCC-exception-3.1",
        "GPL-3",
        "Its exception leaves the program's own terms free.",
    )


def present(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value}


def cyclonedx(crates: Crates, binary: Binary, components: list[Component]) -> Json:
    root = crates.root["name"]
    refs = {each.ref for each in components}
    used = {ref for each in components for ref in each.uses}
    seconds = int(os.environ.get("SOURCE_DATE_EPOCH") or time.time())
    content = {
        "metadata": {
            "timestamp": datetime.fromtimestamp(seconds, UTC).isoformat(),
            "component": {
                "type": "application",
                "bom-ref": root,
                "name": root,
                "version": crates.root["version"],
                "description": crates.root["description"],
                "hashes": [{"alg": "SHA-256", "content": hashlib.sha256(binary.content).hexdigest()}],
                "properties": [
                    {"name": "intentgate:licence", "value": OWN_LICENCE},
                    {"name": "intentgate:target", "value": binary.target},
                    {"name": "intentgate:linking", "value": "static" if binary.is_static else "dynamic"},
                ],
            },
        },
        "components": [
            present(
                {
                    "type": each.type,
                    "bom-ref": each.ref,
                    "name": each.name,
                    "version": each.version,
                    "description": each.description,
                    "scope": "required" if each.is_carried else "optional",
                    "authors": [{"name": author} for author in each.authors],
                    "hashes": each.sha256 and [{"alg": "SHA-256", "content": each.sha256}],
                    "licenses": [{"expression": each.licence}],
                    "copyright": "\n".join(each.copyrights),
                    "purl": each.purl,
                    "externalReferences": each.url and [{"type": "website", "url": each.url}],
                }
            )
            for each in components
        ],
        "dependencies": [
            {"ref": root, "dependsOn": sorted(crates.uses[crates.purl(crates.root)] | (refs - used))},
            *({"ref": each.ref, "dependsOn": sorted(each.uses)} for each in components),
        ],
    }
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(content)).urn,
        "version": 1,
        **content,
    }


def notices(crates: Crates, binary: Binary, components: list[Component]) -> str:
    # Hundreds of crates have the same text, but for its spacing.
    texts: dict[str, tuple[int, str]] = {}

    def number(text: str) -> int:
        return texts.setdefault(" ".join(text.split()), (len(texts) + 1, text))[0]

    paragraphs = [
        f"Third-party notices of intentgate {crates.root['version']} for {binary.target}",
        OWN_LICENCE,
        "It has the work of others in it, which is under their own licences. Each is listed here with the\n"
        "numbers of its licence texts, which follow the list.",
    ]
    for each in components:
        numbers = ", ".join(f"[{n}]" for n in sorted({number(text) for text in each.texts}))
        credits = each.copyrights or ([f"By {', '.join(each.authors)}"] if each.authors else [])
        lines = filter(None, [each.description, each.url, *credits, f"Licence: {each.licence} {numbers}"])
        heading = " ".join(filter(None, [each.name, each.version]))
        details = (
            textwrap.fill(line, 100, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False)
            for line in lines
        )
        paragraphs.append("\n".join([heading, *details]))
    paragraphs += (f"{f' [{n}] ':=^100}\n\n{text}" for n, text in texts.values())
    return "\n\n".join(paragraphs) + "\n"


def write(binary: Binary, has_encoder: bool, out: Path) -> None:
    bundled = tomllib.loads(read(HERE / "bundled.toml"))
    crates = Crates(binary.target, bundled["crate"])
    crates.check_against(binary)
    components = [
        *runtime(binary),
        *base_models(bundled["model"], has_encoder),
        *page_libraries(),
        *crates.components(),
    ]
    out.mkdir(parents=True, exist_ok=True)
    contents = json.dumps(cyclonedx(crates, binary, components), ensure_ascii=False, indent=2)
    (out / "intentgate.cdx.json").write_text(contents + "\n", encoding="utf-8")
    (out / "third-party-notices.txt").write_text(notices(crates, binary, components), encoding="utf-8")
    shutil.copyfile(rust_documents() / "COPYRIGHT-library.html", out / "rust-std-notices.html")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("encoder", type=Path, help="the package's model folder, which may be empty or absent")
    parser.add_argument("out", type=Path, help="the folder to write in")
    args = parser.parse_args()
    try:
        write(Binary.read(args.binary), (args.encoder / "model.json").is_file(), args.out)
    except (Incomplete, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
