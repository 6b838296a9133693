// Unsharp masking of a canvas's RGBA pixels. It uses integers, so every target gives the same ones.

#include "Halide.h"

using namespace Halide;

class Sharpen : public Generator<Sharpen> {
public:
    // Indexed by channel, column and row.
    Input<Buffer<uint8_t, 3>> input{"input"};
    // In sixteenths.
    Input<int16_t> amount{"amount", 16, 0, 127};
    Output<Buffer<uint8_t, 3>> output{"output"};

    void generate() {
        // Beyond the picture, its outermost pixels repeat.
        const auto edged = [&](Expr row) {
            return input(c, clamp(likely(x), 0, input.dim(1).max()), clamp(row, 0, input.dim(2).max()));
        };
        columns(c, x, y) = smooth([&](int d) { return cast<uint16_t>(edged(y + d)); });
        const Expr sum = smooth([&](int d) { return columns(c, x + d, y); });
        const Expr average = cast<int16_t>((sum + 128) >> 8);
        const Expr pixel = cast<int16_t>(input(c, x, y));
        const Expr is_alpha = c == 3;
        const Expr push = (pixel - average) * select(is_alpha, cast<int16_t>(0), amount);
        output(c, x, y) = saturating_cast<uint8_t>(pixel + (push >> 4));
    }

    void schedule() {
        input.dim(0).set_bounds(0, 4).dim(1).set_min(0).set_stride(4).dim(2).set_min(0);
        output.dim(0).set_bounds(0, 4).dim(1).set_min(0).set_stride(4).dim(2).set_min(0);
        // A vector holds whole pixels. Its guarded tail lets the pipeline take any width.
        const int pixels = natural_vector_size<uint32_t>();
        output.parallel(y).vectorize(c).vectorize(x, pixels, TailStrategy::GuardWithIf);
        columns.compute_at(output, y).vectorize(c).vectorize(x, pixels);
    }

private:
    Var c{"c"}, x{"x"}, y{"y"};
    Func columns{"columns"};

    // Sixteen times the binomial filter of five taps.
    template<typename Sample>
    static Expr smooth(Sample at) {
        return at(-2) + at(2) + 4 * (at(-1) + at(1)) + 6 * at(0);
    }
};

HALIDE_REGISTER_GENERATOR(Sharpen, sharpen)
