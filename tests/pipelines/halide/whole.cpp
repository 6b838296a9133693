// Pipelines that the build knows to write their whole outputs. One `undef` in the file would end that.

#include "Halide.h"

using namespace Halide;

namespace {

Var x("x"), y("y"), c("c");

// Adds the coordinates to each element, under the constraints or the schedule that `how` names.
struct Constrained : Generator<Constrained> {
    GeneratorParam<std::string> how{"how", ""};
    Input<Buffer<uint16_t>> input{"input", 3};
    Output<Buffer<uint16_t>> output{"output", 3};

    template<typename T>
    void constrain(T &buffer) {
        auto row = buffer.dim(1);
        if (how.value() == "wants_rgb" || how.value() == "wants_rgbx") {
            buffer.dim(0).set_stride(how.value() == "wants_rgb" ? 3 : 4).dim(2).set_stride(1);
        } else if (how.value() == "wants_dense") {
            row.set_stride(buffer.dim(0).extent());
            buffer.dim(2).set_stride(row.stride() * row.extent());
        } else if (how.value() == "wants_round_rows") {
            row.set_stride(row.stride() / 48 * 48);
        } else if (how.value() == "wants_page") {
            buffer.set_host_alignment(4096);
        } else if (how.value() == "wants_fixed_rows") {
            row.set_stride(64);
        }
    }

    void generate() {
        bool is_clamped = how.value() == "wide_vectors" || how.value() == "rounds_up";
        Func source = is_clamped ? BoundaryConditions::repeat_edge(input) : Func(input);
        output(x, y, c) = source(x, y, c) + cast<uint16_t>(x + 10 * y + 100 * c);
        constrain(input);
        constrain(output);
        if (how.value() == "wants_equal_rows") {
            output.dim(1).set_stride(input.dim(1).stride());
        } else if (how.value() == "wide_vectors" || how.value() == "narrow_input") {
            output.vectorize(x, 32);
        } else if (how.value() == "rounds_up") {
            Var inner("inner");
            output.vectorize(x, 32, TailStrategy::RoundUp).split(y, y, inner, 8, TailStrategy::RoundUp);
        } else if (how.value() == "rounds_down") {
            output.dim(0).set_extent(output.dim(0).extent() / 8 * 8);
        }
    }
};

// Its scalars decide coordinates, and only one has a declared range.
struct Grid : Generator<Grid> {
    Input<Buffer<float>> input{"input", 1};
    Input<float> sigma{"sigmaSpace", 0.5f};
    Input<int> shift{"shift"};
    Input<double> gain{"gain", 2.0, 0.0, 8.0};
    Input<bool> negate{"negate", true};
    Output<Buffer<float>> output{"output", 1};

    void generate() {
        Expr value = input(cast<int>(x / sigma) + shift) * cast<float>(gain);
        output(x) = select(negate, -value, value);
    }
};

struct TwoOutputs : Generator<TwoOutputs> {
    Input<int> start{"start"};
    Output<Buffer<int>> ramp{"ramp", 1};
    Output<Buffer<bool>> is_odd{"is_odd", 2};

    void generate() {
        ramp(x) = start + x;
        is_odd(x, y) = (x + y) % 2 == 1;
        ramp.vectorize(x, 16);
    }
};

// Its first output is computed for the second, however little of it was asked for.
struct ChainedOutputs : Generator<ChainedOutputs> {
    Output<Buffer<int>> first{"first", 2}, second{"second", 2};

    void generate() {
        first(x, y) = x + 10 * y;
        second(x, y) = first(x, y) * 2;
    }
};

}  // namespace

HALIDE_REGISTER_GENERATOR(Constrained, constrained)
HALIDE_REGISTER_GENERATOR(Grid, grid)
HALIDE_REGISTER_GENERATOR(TwoOutputs, two_outputs)
HALIDE_REGISTER_GENERATOR(ChainedOutputs, chained_outputs)
