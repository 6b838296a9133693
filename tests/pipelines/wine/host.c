// Loads a DLL with pipelines, calls it, unloads it, and then exits with it loaded again.
#include <stdio.h>
#include <windows.h>

static HMODULE load_and_run(const char *path) {
    HMODULE library = LoadLibraryA(path);
    int (*run)(void) = (int (*)(void))GetProcAddress(library, "run");
    if (!run || run() != (1 << 20) - 1) {
        fprintf(stderr, "%s did not load, or gave a wrong result\n", path);
        exit(1);
    }
    return library;
}

int main(int count, char **arguments) {
    FreeLibrary(load_and_run(arguments[count - 1]));
    load_and_run(arguments[count - 1]);
    return 0;
}
