"""Writes real archives and object files into the folder given, for the fuzzer to start from."""

import sys
import tempfile
from pathlib import Path

import halide as hl

# A seed's first byte is an index into this list, as in halide-sys-build/src/fuzzing.rs.
TARGETS = [
    "x86-64-linux",
    "arm-32-android",
    "x86-64-windows",
    "x86-32-windows",
    "x86-64-osx",
    "arm-64-osx",
]


def main() -> None:
    corpus = Path(sys.argv[1])
    source = hl.ImageParam(hl.UInt(8), 1, "source")
    source.dim(0).set_estimate(0, 64)
    gain = hl.Param(hl.Float(32), "gain", 2.0)
    gain.set_range(hl.f32(0), hl.f32(4))
    x = hl.Var("x")
    result = hl.Func("result")
    result[x] = source[x] * gain
    result.parallel(x)
    arguments = [source, gain]

    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "seed.a")

        def keep(index: int, kind: str, data: bytes) -> None:
            (corpus / f"{TARGETS[index]}-{kind}").write_bytes(bytes([index]) + data)

        for index, triple in enumerate(TARGETS):
            bare = hl.Target(f"{triple}-no_runtime-c_plus_plus_name_mangling")
            better = bare.with_feature(
                hl.TargetFeature.SSE41 if "x86" in triple else hl.TargetFeature.ARMFp16
            )
            result.compile_to_object(str(file), arguments, "fx::f", bare)
            keep(index, "object", file.read_bytes())
            result.compile_to_object(str(file), arguments, "f", hl.Target(triple))
            keep(index, "runtime", file.read_bytes())

            stem = Path(scratch, triple)
            result.compile_to_multitarget_static_library(str(stem), arguments, [better, bare])
            archive = stem.with_suffix(".lib" if "windows" in triple else ".a")
            keep(index, "multi", archive.read_bytes())


if __name__ == "__main__":
    main()
