// The median of three rows, then of three columns.
#include "Halide.h"

using namespace Halide;

class Median : public Generator<Median> {
public:
    Input<Buffer<uint8_t, 2>> input{"input"};
    Output<Buffer<uint8_t, 2>> output{"output"};

    void generate() {
        Var x("x"), y("y");
        auto middle = [](Expr a, Expr b, Expr c) { return max(min(max(a, b), c), min(a, b)); };
        Func down("down");
        down(x, y) = middle(input(x, y), input(x, y + 1), input(x, y + 2));
        output(x, y) = middle(down(x, y), down(x + 1, y), down(x + 2, y));
        output.vectorize(x, natural_vector_size<uint8_t>());
    }
};

HALIDE_REGISTER_GENERATOR(Median, median)
