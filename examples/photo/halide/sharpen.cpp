// Unsharp masking: pushes each pixel away from the average of its surroundings.

#include "Halide.h"

using namespace Halide;

class Sharpen : public Generator<Sharpen> {
public:
    // build.rs chooses the element type.
    Input<Buffer<>> input{"input", 3};
    Input<float> amount{"amount", 1.0f, 0.0f, 10.0f};
    Output<Buffer<>> output{"output", 3};

    void generate() {
        Func edged = BoundaryConditions::repeat_edge(input);
        pixel(x, y, c) = cast<float>(edged(x, y, c));
        columns(x, y, c) = smooth([&](int d) { return pixel(x, y + d, c); });
        Expr average = smooth([&](int d) { return columns(x + d, y, c); });
        Expr sharp = pixel(x, y, c) + amount * (pixel(x, y, c) - average);
        output(x, y, c) = cast(output.type(), clamp(sharp + 0.5f, 0.0f, cast<float>(output.type().max())));
    }

    void schedule() {
        // Guarded tails let the pipeline take any size, down to one pixel.
        const auto any_size = TailStrategy::GuardWithIf;
        Var xi("xi"), yi("yi");
        if (get_target().has_gpu_feature()) {
            output.gpu_tile(x, y, xi, yi, 16, 8, any_size);
            return;
        }
        const int lanes = natural_vector_size<float>();
        output.split(y, y, yi, 32, any_size).reorder(x, yi, c, y).parallel(y).vectorize(x, lanes, any_size);
        pixel.store_at(output, c).compute_at(output, yi).vectorize(x, lanes);
        columns.compute_at(output, yi).vectorize(x, lanes);
    }

private:
    Var x{"x"}, y{"y"}, c{"c"};
    Func pixel{"pixel"}, columns{"columns"};

    // The binomial filter of five taps.
    template<typename Sample>
    static Expr smooth(Sample at) {
        return (at(-2) + at(2) + 4 * (at(-1) + at(1)) + 6 * at(0)) / 16;
    }
};

HALIDE_REGISTER_GENERATOR(Sharpen, sharpen)
