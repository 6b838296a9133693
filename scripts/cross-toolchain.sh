# shellcheck shell=bash
# Source this to export OLDEST_RUST: a folder with the oldest supported Rust, the standard
# libraries of the other targets that the tests build for, and the source of the rest.
# It installs them from conda-forge with micromamba, under target/, on first use.

install_oldest_rust() {
    local root version folder target packages
    root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
    version=$(sed -n 's/^rust-version = "\(.*\)"$/\1.0/p' "$root/Cargo.toml")
    folder=$root/target/rust/$version
    if [[ ! -e $folder/.complete ]]; then
        packages=("rust=$version" "rust-src=$version")
        for target in x86_64-unknown-linux-gnu aarch64-unknown-linux-gnu aarch64-linux-android \
            x86_64-pc-windows-msvc aarch64-apple-darwin aarch64-apple-ios wasm32-unknown-unknown; do
            packages+=("rust-std-$target=$version")
        done
        echo "Installing Rust $version in $folder" >&2
        rm -rf "$folder"
        # Its dependencies are a C toolchain, and the tests use the system's.
        micromamba create --yes --quiet --no-deps --override-channels --channel conda-forge \
            --prefix "$folder" "${packages[@]}" >&2 || {
            echo "error: micromamba could not install Rust $version (see above)." \
                "Install micromamba, or set OLDEST_RUST to a folder that has ${packages[*]}." >&2
            return 1
        }
        touch "$folder/.complete"
    fi
    echo "$folder"
}

OLDEST_RUST=${OLDEST_RUST:-$(install_oldest_rust)} || return 1
export OLDEST_RUST
