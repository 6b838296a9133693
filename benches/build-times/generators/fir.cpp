// An eight-tap filter: integer multiply and accumulate.
#include "Halide.h"

using namespace Halide;

class Fir : public Generator<Fir> {
public:
    Input<Buffer<uint8_t, 2>> input{"input"};
    Output<Buffer<uint8_t, 2>> output{"output"};

    void generate() {
        Var x("x"), y("y");
        Expr sum = 0;
        for (int tap = 0; tap < 8; tap++) {
            sum += cast<int>(input(x + tap, y)) * (7 * tap - 11);
        }
        output(x, y) = saturating_cast<uint8_t>(sum >> 6);
        output.vectorize(x, natural_vector_size<uint8_t>());
    }
};

HALIDE_REGISTER_GENERATOR(Fir, fir)
