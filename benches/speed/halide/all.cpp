// The benchmark's pipelines, in one translation unit. src/cases.rs lists them.

#include "Halide.h"

using namespace Halide;

namespace {

Var x("x"), y("y"), c("c"), xi("xi"), yi("yi");

// What a pipeline is made from: the input with its edges repeated, and without.
struct Source {
    Func in, bare;
    Expr width, height;
    Target target;

    int lanes(const Func &f) const {
        return target.natural_vector_size(f.types()[0]);
    }

    // The schedule that tutorials teach.
    void by_rows(const std::vector<Func> &stages) const {
        for (Func f : stages) {
            f.compute_root().vectorize(x, lanes(f)).parallel(y);
        }
    }

    void by_strips(Func f, int rows) const {
        f.compute_root().split(y, y, yi, rows, TailStrategy::GuardWithIf).reorder(x, yi, c, y);
        f.vectorize(x, lanes(f)).parallel(y);
    }

    // Computes `f` a row at a time within the strips of `consumer`.
    void slide(Func f, const Func &consumer) const {
        f.store_at(consumer, c).compute_at(consumer, yi).vectorize(x, lanes(f));
    }
};

using namespace Halide::ConciseCasts;

Func define(const Expr &value) {
    Func f;
    f(x, y, c) = value;
    return f;
}

// The weighted sum of neighbours, across or down.
Func filter(const Func &f, Type type, const std::vector<int> &weights, int dx, int dy) {
    Expr sum = cast(type, 0);
    int offset = -int(weights.size() / 2);
    for (int weight : weights) {
        sum += cast(type, f(x + dx * offset, y + dy * offset, c)) * weight;
        offset++;
    }
    return define(sum);
}

Func halve(const Func &f) {
    Func down = define(f(x, 2 * y - 1, c) + 2 * f(x, 2 * y, c) + f(x, 2 * y + 1, c));
    return define((down(2 * x - 1, y, c) + 2 * down(2 * x, y, c) + down(2 * x + 1, y, c)) / 16);
}

Func enlarge(const Func &f) {
    Func across = define(f(x / 2, y, c) + f((x + 1) / 2, y, c));
    return define((across(x, y / 2, c) + across(x, (y + 1) / 2, c)) / 4);
}

#include "everyday.inc"
#include "expert.inc"
#include "held_out.inc"
#include "rgb.inc"
#include "shapes.inc"

struct Image : Generator<Image> {
    GeneratorParam<std::string> pipeline{"pipeline", ""};
    Input<Buffer<uint8_t>> input{"input", 3};
    Output<Buffer<uint8_t>> output{"output", 3};

    void generate() {
#define ENTRY(name) {#name, name}
        const std::map<std::string, Func (*)(const Source &)> all{
            ENTRY(brighten), ENTRY(blur), ENTRY(edges), ENTRY(unsharp), ENTRY(pyramid),
            ENTRY(blur_strips), ENTRY(unbalanced), ENTRY(histogram), ENTRY(matrix_product),
            ENTRY(nested), ENTRY(async_stage), ENTRY(small_allocations), ENTRY(detail_boost),
            ENTRY(guided_filter), ENTRY(recursive_blur), ENTRY(sepia), ENTRY(opening),
            ENTRY(corners), ENTRY(gaussian), ENTRY(median_strips), ENTRY(bloom), ENTRY(on_gpu),
            ENTRY(async_chain), ENTRY(skewed), ENTRY(colour_matrix), ENTRY(binomial),
            ENTRY(chroma_denoise), ENTRY(filmic), ENTRY(outline)};
        Func edged = BoundaryConditions::repeat_edge(input);
        output = all.at(pipeline)({edged, input, input.width(), input.height(), get_target()});
    }
};

struct Minimal : Generator<Minimal> {
    Input<Buffer<uint8_t>> input{"input", 2};
    Input<uint8_t> by{"by"};
    Output<Buffer<uint8_t>> output{"output", 2};

    void generate() {
        output(x, y) = input(x, y) + by;
    }
};

}  // namespace

HALIDE_REGISTER_GENERATOR(Image, image)
HALIDE_REGISTER_GENERATOR(Minimal, minimal)
