// The entry point of a generator executable. Halide.h takes seconds to parse, so the one
// function that is needed is declared here.
#if SDK_MAJOR_VERSION >= 15

namespace Halide::Internal {
int generate_filter_main(int argc, char **argv);
}

int main(int argc, char **argv) {
    return Halide::Internal::generate_filter_main(argc, argv);
}

#else
#include <iostream>

namespace Halide::Internal {
int generate_filter_main(int argc, char **argv, std::ostream &errors);
}

int main(int argc, char **argv) {
    return Halide::Internal::generate_filter_main(argc, argv, std::cerr);
}

#endif
