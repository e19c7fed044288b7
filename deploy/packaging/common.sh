# shellcheck shell=bash
# What the packages' builders share: their options, the binary, and the files that both carry.

packaging=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
repo=$(realpath "$packaging/../..")

fail() {
    echo "$0: $*" >&2
    exit 1
}

usage() {
    echo "usage: $0 [--binary PATH | --pgo LLVM_PROFDATA] [--encoder DIR|none] [--revision N] [--out DIR]" >&2
    exit 2
}

# Sets binary, profdata, encoder, revision and out.
read_options() {
    binary='' profdata='' encoder='' revision=1 out=$repo/target
    while (($#)); do
        (($# >= 2)) || usage
        case $1 in
        --binary) binary=$(realpath -e "$2") ;;
        --pgo) profdata=$(command -v "$2") || fail "--pgo: there is no program $2" ;;
        --encoder) encoder=$2 ;;
        --revision) revision=$2 ;;
        --out) out=$2 ;;
        *) usage ;;
        esac
        shift 2
    done
    [[ -z $binary || -z $profdata ]] || usage
    [[ $revision =~ ^[0-9][0-9A-Za-z.+~]*$ ]] || fail "--revision must be such as 2 or 1site3"
    [[ -z $encoder || $encoder == none || -f $encoder/model.json ]] ||
        fail "$encoder is no folder that 'intentgate model install' wrote"
    mkdir -p "$out"
}

# Builds the binary, unless one was given. The arguments are for rustc.
build_binary() {
    [[ -z $binary ]] || return 0
    if [[ -n $profdata ]]; then
        build_with_profile "$@"
        return
    fi
    (cd "$repo" && cargo rustc --release --locked --target-dir target --bin intentgate -- "$@")
    binary=$repo/target/release/intentgate
}

# Profile-guided optimisation: builds an instrumented binary, puts it to work, and builds again with its profile.
build_with_profile() {
    local dir=$repo/target/pgo host llvm
    host=$(rustc --print host-tuple)
    llvm=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
    [[ $("$profdata" merge --version) == *"version $llvm."* ]] || fail "--pgo needs the llvm-profdata of LLVM $llvm, as rustc has"
    # Naming the target keeps the flags from the build scripts.
    local build=(cargo rustc --release --locked --manifest-path "$repo/Cargo.toml" --target "$host" --target-dir "$dir"
        --bin intentgate -- "$@")
    binary=$dir/$host/release/intentgate

    CARGO_ENCODED_RUSTFLAGS=-Cprofile-generate=$dir/runs "${build[@]}"
    if [[ -z $encoder ]]; then
        encoder=$dir/encoder
        "$binary" model install "$encoder" >/dev/null
    fi
    rm -rf "$dir/runs"
    local training=("$repo/benches/load/train_profile.py" --binary "$binary")
    [[ $encoder == none ]] || training+=(--encoder "$encoder")
    "${training[@]}"
    "$profdata" merge --output "$dir/merged.profdata" "$dir/runs"
    CARGO_ENCODED_RUSTFLAGS=-Cprofile-use=$dir/merged.profdata "${build[@]}"
}

# Sets machine as uname has it, architecture as dpkg has it, and linking.
# shellcheck disable=SC2034
inspect_binary() {
    local headers
    headers=$(LC_ALL=C readelf --file-header --segments "$binary") || fail "$binary is no Linux program"
    case $headers in
    *Machine:*X86-64*) machine=x86_64 architecture=amd64 ;;
    *Machine:*AArch64*) machine=aarch64 architecture=arm64 ;;
    *) fail "$binary is for neither x86-64 nor aarch64" ;;
    esac
    if [[ $headers == *' INTERP '* ]]; then linking=dynamic; else linking=static; fi
}

is_native() {
    [[ $machine == "$(uname -m)" ]]
}

# Fills PREFIX with bin/ and share/, and ETC with the site's settings and rules. Sets version.
stage() {
    local prefix=$1 etc=$2
    local documents=$prefix/share/doc/intentgate model=$prefix/share/intentgate/model

    version=$(cd "$repo" && cargo pkgid --locked)
    version=${version##*[#@]}
    if is_native; then
        [[ $("$binary" --version) == "intentgate $version" ]] || fail "$binary isn't intentgate $version"
    else
        [[ $linking == static ]] || fail "a binary for another processor must be linked statically"
        [[ -n $encoder ]] || fail "a binary for another processor can't install the encoder here: give --encoder"
    fi

    install -D "$binary" "$prefix/bin/intentgate"
    install -D -m 644 "$repo/conf/site-rules.md" "$etc/rules/README.md"
    mkdir -p "$etc"/rules/{after,lists,examples,tests} "$prefix/share/intentgate" "$documents"
    cp -r --no-preserve=mode "$repo/rules" "$prefix/share/intentgate"
    cp -r --no-preserve=mode "$repo/docs" "$documents"
    # Laid out as in the repository, so that the manual's links to them hold.
    install -m 644 -t "$documents" "$repo/CHANGELOG.md"
    install -D -m 644 -t "$documents/deploy/prometheus" "$repo/deploy/prometheus/alerts.yml"

    # Most sites have no internet, so the package brings the encoder to where the program looks for it.
    if [[ -z $encoder ]]; then
        "$binary" model install "$model" >/dev/null
    elif [[ $encoder != none ]]; then
        cp -rT --no-preserve=mode "$encoder" "$model"
    fi

    # Made from the shipped settings, so that there is one file to keep up to date.
    sed -f "$packaging/settings.sed" "$repo/conf/intentgate.toml" >"$etc/intentgate.toml"
    if grep -F '"../' "$etc/intentgate.toml" >&2; then
        fail "$packaging/settings.sed must give the paths above a place in the package"
    fi

    "$packaging/paperwork.py" "$binary" "$model" "$documents"
}
