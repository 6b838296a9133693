# shellcheck shell=bash
# Source this to export HALIDE_ROOT: the one already set, else python3's `halide` package,
# else the makers' wheel, which it installs under target/ on first use.

repository=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)

# install_halide VERSION: installs that wheel unless it is there, and prints its SDK folder.
install_halide() {
    local version=$1 python folder staging
    # A wheel serves one Python version.
    python=$(python3 -c 'import sys; print(sys.implementation.cache_tag)') || {
        echo "error: installing Halide needs python3. Install it, or set HALIDE_ROOT to an SDK." >&2
        return 1
    }
    folder=$repository/target/halide/$version-$python
    if [[ ! -d $folder ]]; then
        echo "Installing Halide $version in $folder" >&2
        mkdir -p "${folder%/*}" && staging=$(mktemp -d "$folder.XXXXXX") || return 1
        (
            trap 'rm -rf "$staging"' EXIT
            # The wheel's dependencies are for image files and arrays; generators need neither.
            PIP_REQUIRE_VIRTUALENV=0 PIP_USER=0 PIP_ROOT_USER_ACTION=ignore \
                python3 -m pip install --quiet --disable-pip-version-check \
                --no-deps --only-binary :all: --target "$staging/wheel" "halide==$version" >&2 || exit
            # The folder appears whole or not at all. Unlike mv, this fails if another run was first.
            python3 -c 'import os, sys; os.rename(*sys.argv[1:])' "$staging/wheel" "$folder" 2>/dev/null
        ) || [[ -d $folder ]] || {
            echo "error: pip could not install halide==$version (see above)." \
                "Fix that, or set HALIDE_ROOT to an SDK." >&2
            return 1
        }
    fi
    echo "$folder/halide"
}

find_halide() {
    if [[ -z ${HALIDE_ROOT:-} ]]; then
        # The working directory is left out: a project may have a `halide` folder of its own.
        python3 -c 'import sys; sys.path = [p for p in sys.path if p]
import halide; print(halide.install_dir())' 2>/dev/null || install_halide 21.0.0
    elif [[ -d $HALIDE_ROOT ]]; then
        # Absolute, because build scripts run in their own crate's folder.
        (CDPATH='' cd -- "$HALIDE_ROOT" && pwd)
    else
        echo "error: HALIDE_ROOT is '$HALIDE_ROOT', which is not a folder. Correct it or unset it." >&2
        return 1
    fi
}

halide_root=$(find_halide) || return 1
export HALIDE_ROOT=$halide_root
unset halide_root
