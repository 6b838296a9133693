// A separable 3x3 box blur, in strips.
#include "Halide.h"

using namespace Halide;

class Blur : public Generator<Blur> {
public:
    Input<Buffer<uint8_t, 2>> input{"input"};
    Output<Buffer<uint8_t, 2>> output{"output"};

    void generate() {
        Var x("x"), y("y"), row("row");
        Func across("across");
        across(x, y) = cast<uint16_t>(input(x, y)) + input(x + 1, y) + input(x + 2, y);
        output(x, y) = cast<uint8_t>((across(x, y) + across(x, y + 1) + across(x, y + 2)) / 9);
        output.split(y, y, row, 16).vectorize(x, natural_vector_size<uint8_t>());
        across.compute_at(output, y).vectorize(x, natural_vector_size<uint8_t>());
    }
};

HALIDE_REGISTER_GENERATOR(Blur, blur)
