// Halide repeats the edges and keeps the small differences; Rust finds the medians.

#include "Halide.h"

using namespace Halide;

struct Despeckle : Generator<Despeckle> {
    Input<Buffer<uint8_t>> input{"input", 2};
    Input<int> radius{"radius", 1, 0, 100};
    Output<Buffer<uint8_t>> output{"output", 2};

    void generate() {
        Var x, y, strip;
        Func edged = BoundaryConditions::repeat_edge(input), median;
        median.define_extern("row_median", {edged, Expr(radius)}, UInt(8), 2);
        output(x, y) = select(absd(input(x, y), median(x, y)) > 50, median(x, y), input(x, y));

        output.split(y, strip, y, 16, TailStrategy::GuardWithIf).parallel(strip);
        edged.compute_at(output, strip);
        median.compute_at(output, strip);
    }
};

HALIDE_REGISTER_GENERATOR(Despeckle, despeckle)
