// A chain of many stencils, which Halide takes far longer to compile than C++ does.
#include "Halide.h"

using namespace Halide;

class Large : public Generator<Large> {
public:
    Input<Buffer<uint8_t, 2>> input{"input"};
    Output<Buffer<uint8_t, 2>> output{"output"};

    void generate() {
        Var x("x"), y("y"), strip("strip");
        const int lanes = natural_vector_size<uint8_t>();
        Func last = BoundaryConditions::repeat_edge(input);
        for (int step = 0; step < 40; step++) {
            Func across, next;
            across(x, y) = cast<uint16_t>(last(x - 1, y)) + 2 * last(x, y) + last(x + 1, y);
            next(x, y) = cast<uint8_t>((across(x, y - 1) + across(x, y) * step + across(x, y + 1)) / (step + 9));
            next.compute_root().split(y, strip, y, 16).parallel(strip).vectorize(x, lanes);
            across.compute_at(next, strip).vectorize(x, lanes);
            last = next;
        }
        output(x, y) = last(x, y);
    }
};

// The benchmark builds this file in the place of median.cpp.
HALIDE_REGISTER_GENERATOR(Large, median)
