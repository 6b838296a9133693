"""Runs a generator script on a given Halide, and lists the modules that it used.

Arguments: the file for the list, the folder of the halide package, folders of further
modules, "--", the script, and the script's own arguments.
"""

import os
import runpy
import sys


def module_files() -> set[str]:
    files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    return {os.path.abspath(f) for f in files if isinstance(f, str) and os.path.isfile(f)}


def main() -> None:
    end = sys.argv.index("--")
    listing, packages, *folders = sys.argv[1:end]
    sys.argv = sys.argv[end + 1 :]
    preloaded = module_files()

    # The first entry is this file's folder. Halide is imported before the script's folder takes
    # that place, so that nothing there can stand in for it.
    sys.path[0] = packages
    __import__("halide")
    sys.path[:0] = [os.path.dirname(sys.argv[0]), *folders]
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    finally:
        with open(listing, "w", encoding="utf-8") as file:
            file.writelines(f"{path}\n" for path in module_files() - preloaded)


if __name__ == "__main__":
    main()
