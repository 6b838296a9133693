// A tone curve in floating point.
#include "Halide.h"

using namespace Halide;

class Curve : public Generator<Curve> {
public:
    Input<Buffer<uint8_t, 2>> input{"input"};
    Output<Buffer<uint8_t, 2>> output{"output"};

    void generate() {
        Var x("x"), y("y");
        Expr level = input(x, y) / 255.0f;
        output(x, y) = saturating_cast<uint8_t>(240 * fast_pow(level, 0.8f) + 15 * sqrt(level));
        output.vectorize(x, natural_vector_size<float>());
    }
};

HALIDE_REGISTER_GENERATOR(Curve, curve)
