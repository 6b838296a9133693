"""Times cold, warm and edited builds of four small pipelines and a large one, with Cargo and CMake.

Usage: HALIDE_ROOT=... python3 benches/build-times/run.py [ROUNDS]

It needs Ninja and CMake 3.28. The builds take turns, and each figure is the least of its rounds.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
AVX2 = "x86-64-linux-sse41-avx-avx2-f16c-fma"
# What halide-sys-build generates by default.
THREE_TARGETS = f"{AVX2}-avx512-avx512_skylake-avx512_cannonlake-tune_znver4;{AVX2};x86-64-linux"
STAGES = ("Cold", "Warm", "First edit", "Later edit", "Edit of the large one")


@dataclass
class Contender:
    name: str
    folder: str
    build: list[str]
    # Part of a cold build.
    configure: list[str] | None = None
    # Undoes part of the previous contender's build, in place of starting from nothing.
    clean: list[str] | None = None


def contenders() -> list[Contender]:
    cargo = ["cargo", "build", "--offline", "--target-dir", "../out"]
    clean = ["cargo", "clean", "--offline", "--target-dir", "../out", "-p", "four"]
    cmake = ["cmake", "--build", "../out"]
    root = os.environ["HALIDE_ROOT"]
    # With no build type the generators are not optimized, which is CMake's quickest build.
    configure = ["cmake", "-G", "Ninja", "-B", "../out", f"-DCMAKE_PREFIX_PATH={root}"]
    configure += [f"-D{p}_DIR={root}/lib64/cmake/{p}" for p in ("Halide", "HalideHelpers")]
    return [
        Contender("Cargo, with bindgen", "rust", [*cargo, "--features", "bindgen"]),
        Contender("Cargo, without bindgen", "rust", cargo),
        Contender("Cargo, dependencies already built", "rust", cargo, clean=clean),
        Contender(
            "CMake, the same three targets",
            "cmake",
            cmake,
            [*configure, f"-DHalide_TARGET={THREE_TARGETS}"],
        ),
        Contender("CMake, `host` only", "cmake", cmake, configure),
    ]


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(folder: Path, *commands: list[str] | None) -> tuple[float, float]:
    """Runs the commands, and gives the wall and CPU time that they took."""
    wall, cpu = time.perf_counter(), cpu_seconds()
    for command in filter(None, commands):
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            sys.exit(f"{command} failed:\n{result.stdout}{result.stderr}")
    return time.perf_counter() - wall, cpu_seconds() - cpu


def edit(source: Path) -> None:
    with source.open("a") as file:
        file.write("// edited\n")


def measure(contender: Contender, project: Path) -> list[tuple[float, float]]:
    folder, generators = project / contender.folder, project / "generators"
    if contender.clean:
        timed(folder, contender.clean)
    else:
        shutil.rmtree(project / "out", ignore_errors=True)
    times = [timed(folder, contender.configure, contender.build), timed(folder, contender.build)]
    for _ in range(2):
        edit(generators / "blur.cpp")
        times.append(timed(folder, contender.build))

    # The large generator takes the place of a small one.
    small = (generators / "median.cpp").read_text()
    shutil.copy(generators / "large.cpp", generators / "median.cpp")
    times.append(timed(folder, contender.build))
    (generators / "median.cpp").write_text(small)
    return times


def main() -> None:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 3
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "four")
        shutil.copytree(HERE, project, ignore=shutil.ignore_patterns("target"))
        manifest = project / "rust/Cargo.toml"
        manifest.write_text(manifest.read_text().replace("../../..", str(HERE.parent.parent)))
        timed(manifest.parent, ["cargo", "fetch"])
        results = [[measure(each, project) for each in contenders()] for _ in range(rounds)]

    print(f"| Seconds: wall (CPU) | {' | '.join(STAGES)} |")
    print("|---" * (len(STAGES) + 1) + "|")
    for contender, runs in zip(contenders(), zip(*results, strict=True), strict=True):
        stages = zip(*runs, strict=True)
        cells = (f"{min(w for w, _ in s):.2f} ({min(c for _, c in s):.2f})" for s in stages)
        print(f"| {contender.name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
