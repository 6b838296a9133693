// The entry point of a generator executable. Halide.h takes seconds to parse, so the one
// function that is needed is declared here.
#include <iostream>

namespace Halide::Internal {
int generate_filter_main(int argc, char **argv);
int generate_filter_main(int argc, char **argv, std::ostream &errors);
}  // namespace Halide::Internal

int main(int argc, char **argv) {
#if SDK_MAJOR_VERSION >= 15
    return Halide::Internal::generate_filter_main(argc, argv);
#else
    return Halide::Internal::generate_filter_main(argc, argv, std::cerr);
#endif
}
