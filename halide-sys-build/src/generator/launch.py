"""Runs a generator script on a given Halide, and reports what it used.

Arguments: the folder for the reports, folders that hold a halide package, "--", folders of further
modules, "--", the script, and the script's own arguments.
"""

import importlib
import itertools
import os
import runpy
import site
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import ModuleType

# The ways for a script to get `undef` into a pipeline.
SOURCES_OF_UNDEF = ("undef", "deserialize_pipeline")


def import_halide(folders: list[str]) -> ModuleType:
    """Imports the package that was built for this Python."""
    bindings = [file for folder in folders for file in Path(folder, "halide").glob("halide_.*")]
    usable = [file for file in bindings if file.name[len("halide_") :] in EXTENSION_SUFFIXES]
    if bindings and not usable:
        version = "{}.{}".format(*sys.version_info)
        sys.exit(
            f"{bindings[0]} is for another Python than {sys.executable}, which is {version}. "
            "Make `python3` the version in that file's name, as a virtual environment does, "
            "or set HALIDE_ROOT to a Halide that was installed with this Python."
        )
    # That entry is this file's folder. The script's comes later, so it cannot stand in for Halide.
    sys.path[0] = str(usable[0].parent.parent) if usable else folders[0]
    return importlib.import_module("halide")


def watch(modules: list[ModuleType], name: str, called: set[str]) -> None:
    """Has the function `name` of the modules add itself to `called`."""
    function = getattr(modules[0], name, None)

    def watched(*arguments: object, **keywords: object) -> object:
        called.add(name)
        return function(*arguments, **keywords)  # type: ignore[misc]

    if function is not None:
        for module in modules:
            setattr(module, name, watched)


def module_files() -> set[str]:
    files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    return {os.path.abspath(f) for f in files if isinstance(f, str) and os.path.isfile(f)}


def links_halide(file: str) -> bool:
    """Whether the module is compiled code that can build pipelines out of our sight."""
    return file.endswith(tuple(EXTENSION_SUFFIXES)) and b"Halide" in Path(file).read_bytes()


def own_modules(files: set[str], halide: ModuleType) -> set[str]:
    """Those that are neither Python's, nor Halide's, nor installed by pip."""
    folders = [
        os.path.dirname(os.__file__),
        os.path.join(sys.base_exec_prefix, "DLLs"),
        *halide.__path__,
        # On Windows this list has the whole environment too, which may be the user's folder.
        *(folder for folder in site.getsitepackages() if folder.endswith("-packages")),
        site.getusersitepackages(),
    ]
    installed = tuple(os.path.join(os.path.abspath(folder), "") for folder in folders)
    return {file for file in files if not file.startswith(installed)}


def report(path: Path, files: set[str]) -> None:
    path.write_text("".join(f"{file}\n" for file in files), encoding="utf-8")


def main() -> None:
    arguments = iter(sys.argv[1:])
    reports, *packages = itertools.takewhile(lambda it: it != "--", arguments)
    folders = list(itertools.takewhile(lambda it: it != "--", arguments))
    sys.argv = list(arguments)

    preloaded = module_files()
    halide = import_halide(packages)
    with_halide = module_files()
    called: set[str] = set()
    for name in SOURCES_OF_UNDEF:
        watch([halide, *filter(None, [sys.modules.get("halide.halide_")])], name, called)

    sys.path[:0] = [os.path.dirname(sys.argv[0]), *folders]
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    finally:
        modules = module_files()
        report(Path(reports, ".modules"), modules - preloaded)
        report(Path(reports, ".own-modules"), own_modules(modules - with_halide, halide))
        if not called and not any(map(links_halide, modules - with_halide)):
            Path(reports, ".no-undef").touch()


if __name__ == "__main__":
    main()
