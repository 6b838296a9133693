// Each pipeline runs on the target's GPU if it has one. Results are exact, so both must agree.

#include "Halide.h"

using namespace Halide;

namespace {

Var x("x"), y("y"), c("c"), xi("xi"), yi("yi");

void offload(Func stage, const Target &target) {
    stage.compute_root();
    if (target.has_gpu_feature()) {
        stage.gpu_tile(x, y, xi, yi, 8, 8, TailStrategy::GuardWithIf);
    }
}

struct Point : Generator<Point> {
    Input<Buffer<void, 2>> input{"input"};
    Input<int32_t> add{"add", 0, 0, 100};
    Output<Buffer<void, 2>> output{"output"};

    void generate() {
        output(x, y) = input(x, y) * 3 + cast(input.type(), add);
        offload(output, get_target());
    }
};

// Its two intermediates differ in size from the arguments and from each other.
struct Stencil : Generator<Stencil> {
    Input<Buffer<void, 2>> input{"input"};
    Output<Buffer<void, 2>> output{"output"};

    void generate() {
        Func edged = BoundaryConditions::repeat_edge(input), across("across"), down("down");
        across(x, y) = edged(x - 1, y) + edged(x + 1, y);
        down(x, y) = across(x, y - 1) + across(x, y + 2);
        output(x, y) = down(x, y) + down(x + 1, y);
        for (Func stage : {across, down, Func(output)}) {
            offload(stage, get_target());
        }
    }
};

// GPU, CPU, GPU. The CPU stage reads `other`, and fails at the row `bad_row`.
struct Mixed : Generator<Mixed> {
    Input<Buffer<uint8_t, 2>> input{"input"}, other{"other"};
    Input<int32_t> bad_row{"bad_row"};
    Output<Buffer<uint8_t, 2>> output{"output"};

    void generate() {
        Func first("first"), middle("middle");
        first(x, y) = input(x, y) + 1;
        middle(x, y) = require(y != bad_row, first(x, y) + other(x, y), "bad row", y);
        output(x, y) = middle(x, y) * 2 + first(x, y);
        offload(first, get_target());
        middle.compute_root();
        offload(output, get_target());
    }
};

struct OnHost : Generator<OnHost> {
    Input<Buffer<uint8_t, 2>> input{"input"};
    Output<Buffer<uint8_t, 2>> output{"output"};

    void generate() {
        output(x, y) = input(x, y) + 1;
    }
};

// An empty input makes the intermediate empty, while the output is not.
struct Totals : Generator<Totals> {
    Input<Buffer<uint8_t, 2>> input{"input"};
    Output<Buffer<int32_t, 2>> output{"output"};

    void generate() {
        Func wide("wide");
        wide(x, y) = cast<int32_t>(input(x, y));
        RDom r(input);
        output(x, y) = x + sum(wide(r.x, r.y));
        offload(wide, get_target());
        offload(output, get_target());
    }
};

// One `undef` would make the build distrust every generator in the file.
#ifdef WITH_UNDEF
// Adds to the even rows of its output, and leaves the others alone.
struct Sparse : Generator<Sparse> {
    Output<Buffer<uint8_t, 2>> output{"output"};

    void generate() {
        output(x, y) = undef<uint8_t>();
        RDom r(0, (output.dim(1).extent() + 1) / 2);
        output(x, 2 * r) += cast<uint8_t>(x);
        offload(output, get_target());
        if (get_target().has_gpu_feature()) {
            output.update().gpu_tile(x, xi, 8, TailStrategy::GuardWithIf);
        }
    }
};
#endif

template<typename In, typename Out>
void add_coordinates(In &input, Out &output, const Target &target) {
    output(x, y, c) = input(x, y, c) + cast<uint16_t>(x + 10 * y + 100 * c);
    offload(output, target);
}

struct AnyLayout : Generator<AnyLayout> {
    Input<Buffer<uint16_t, 3>> input{"input"};
    Output<Buffer<uint16_t, 3>> output{"output"};

    void generate() {
        add_coordinates(input, output, get_target());
        input.dim(0).set_stride(Expr());
        output.dim(0).set_stride(Expr());
    }
};

struct Rgbx : Generator<Rgbx> {
    Input<Buffer<uint16_t, 3>> input{"input"};
    Output<Buffer<uint16_t, 3>> output{"output"};

    void generate() {
        add_coordinates(input, output, get_target());
        input.dim(0).set_stride(4).dim(2).set_stride(1);
        output.dim(0).set_stride(4).dim(2).set_stride(1);
    }
};

struct FixedRows : Generator<FixedRows> {
    Input<Buffer<uint16_t, 3>> input{"input"};
    Output<Buffer<uint16_t, 3>> output{"output"};

    void generate() {
        add_coordinates(input, output, get_target());
        input.dim(1).set_stride(512);
    }
};

struct Threshold : Generator<Threshold> {
    Input<Buffer<uint8_t, 2>> input{"input"};
    Output<Buffer<bool, 2>> output{"output"};

    void generate() {
        output(x, y) = input(x, y) > 100;
        offload(output, get_target());
    }
};

// A Rust stage reads `other` and a GPU stage, which the last stage reads again.
struct Staged : Generator<Staged> {
    // With tiles the stage gets crops, and Halide forgets that it uses their parents on the host.
    GeneratorParam<bool> tiled{"tiled", false}, third_on_host{"third_on_host", false};
    Input<Buffer<uint8_t, 2>> input{"input"}, other{"other"};
    Output<Buffer<uint8_t, 2>> output{"output"};

    void generate() {
        Func first("first"), summed("summed"), third("third"), fourth("fourth");
        first(x, y) = input(x, y) + 1;
        std::vector<ExternFuncArgument> arguments = {first, other};
        summed.define_extern("add_on_host", arguments, UInt(8), {x, y});
        third(x, y) = summed(x, y) * 3 + first(x, y);
        fourth(x, y) = third(x, y) + 5;
        output(x, y) = fourth(x, y) + first(x, y);
        summed.compute_root();
        if (tiled) {
            summed.split(y, y, yi, 4, TailStrategy::ShiftInwards);
        }
        offload(third, third_on_host ? Target() : get_target());
        for (Func stage : {first, fourth, Func(output)}) {
            offload(stage, get_target());
        }
    }
};

// The Rust stage is declared to run on the GPU, as the output or with a GPU stage after it.
struct StagedOnDevice : Generator<StagedOnDevice> {
    GeneratorParam<bool> is_last{"is_last", true};
    Input<Buffer<uint8_t, 2>> input{"input"}, other{"other"};
    Output<Buffer<uint8_t, 2>> output{"output"};

    void generate() {
        Func summed("summed");
        std::vector<ExternFuncArgument> arguments = {input, other};
        summed.define_extern("add_on_host", arguments, UInt(8), {x, y}, NameMangling::Default,
                             get_default_device_api_for_target(get_target()));
        if (is_last) {
            output = summed;
        } else {
            output(x, y) = summed(x, y);
            summed.compute_root();
            offload(output, get_target());
        }
    }
};

// The table is a static of the pipeline's, and so is its handle on the device.
struct Embedded : Generator<Embedded> {
    Output<Buffer<int32_t, 2>> output{"output"};

    void generate() {
        Buffer<int32_t> table(8);
        table.for_each_element([&](int index) { table(index) = 100 + index; });
        output(x, y) = table(x % 8);
        offload(output, get_target());
    }
};

struct Texture : Generator<Texture> {
    Input<Buffer<float, 2>> input{"input"};
    Output<Buffer<float, 2>> output{"output"};

    void generate() {
        output(x, y) = input(x, y) + 1;
        input.store_in(MemoryType::GPUTexture);
        offload(output, get_target());
    }
};

}  // namespace

HALIDE_REGISTER_GENERATOR(AnyLayout, any_layout)
HALIDE_REGISTER_GENERATOR(Embedded, embedded)
HALIDE_REGISTER_GENERATOR(FixedRows, fixed_rows)
HALIDE_REGISTER_GENERATOR(Mixed, mixed)
HALIDE_REGISTER_GENERATOR(OnHost, on_host)
HALIDE_REGISTER_GENERATOR(Point, point)
HALIDE_REGISTER_GENERATOR(Rgbx, rgbx)
#ifdef WITH_UNDEF
HALIDE_REGISTER_GENERATOR(Sparse, sparse)
#endif
HALIDE_REGISTER_GENERATOR(Staged, staged)
HALIDE_REGISTER_GENERATOR(StagedOnDevice, staged_on_device)
HALIDE_REGISTER_GENERATOR(Stencil, stencil)
HALIDE_REGISTER_GENERATOR(Texture, texture)
HALIDE_REGISTER_GENERATOR(Threshold, threshold)
HALIDE_REGISTER_GENERATOR(Totals, totals)
