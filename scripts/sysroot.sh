# shellcheck shell=bash
# Source this for `build_sysroot`, and to put the oldest supported Rust, which has its library's
# source, first on PATH.

# shellcheck source-path=SCRIPTDIR
source "$(dirname -- "${BASH_SOURCE[0]}")/cross-toolchain.sh"
export PATH=$OLDEST_RUST/bin:$PATH

# build_sysroot TARGET FOLDER: builds a standard library that conda-forge lacks, for `--sysroot FOLDER`.
build_sysroot() {
    local target=$1 folder=$2
    local crate=$folder/crate libraries=$folder/lib/rustlib/$target/lib
    mkdir -p "$crate/src" "$libraries"
    printf '[package]\nname = "empty"\nedition = "2024"\n[workspace]\n' >"$crate/Cargo.toml"
    touch -a "$crate/src/lib.rs"
    RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Cdebuginfo=0 cargo build --quiet -Zbuild-std=std,panic_unwind,test \
        --manifest-path "$crate/Cargo.toml" --target "$target" --target-dir "$crate/target" || return 1
    cp -p "$crate/target/$target/debug/deps/"*.rlib "$libraries"
}
