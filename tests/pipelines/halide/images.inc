// Ordinary pipelines.

struct Brighten : Generator<Brighten> {
    Input<Buffer<uint8_t>> input{"input", 2};
    Input<int> by{"by", 10, -255, 255};
    Output<Buffer<uint8_t>> output{"output", 2};

    void generate() {
        output(x, y) = saturating_cast<uint8_t>(cast<int>(input(x, y)) + by);
        output.vectorize(x, 16, TailStrategy::GuardWithIf).parallel(y);
        input.set_estimates({{0, 640}, {0, 480}});
        by.set_estimate(20);
    }
};

// The sum of each 3x3 block. The output must be at least one vector wide.
void box_sum(const Func &source, Func result) {
    Func across("across");
    across(x, y) = cast<uint16_t>(source(x - 1, y)) + source(x, y) + source(x + 1, y);
    result(x, y) = across(x, y - 1) + across(x, y) + across(x, y + 1);
    across.compute_root().parallel(y);
    result.vectorize(x, 8).parallel(y);
}

struct Blur : Generator<Blur> {
    Input<Buffer<uint8_t>> input{"input", 2};
    Output<Buffer<uint16_t>> output{"output", 2};

    void generate() {
        box_sum(input, output);
    }
};

struct ClampedBlur : Generator<ClampedBlur> {
    Input<Buffer<uint8_t>> input{"input", 2};
    Output<Buffer<uint16_t>> output{"output", 2};

    void generate() {
        box_sum(BoundaryConditions::repeat_edge(input), output);
    }
};

struct Mirrored : Generator<Mirrored> {
    Input<Buffer<uint8_t>> input{"input", 2};
    Output<Buffer<uint8_t>> output{"output", 2};

    void generate() {
        output(x, y) = BoundaryConditions::mirror_interior(input)(x, y);
    }
};

struct Total : Generator<Total> {
    Input<Buffer<uint8_t>> input{"input", 2};
    Output<uint32_t> output{"output"};

    void generate() {
        RDom all(input);
        output() = sum(cast<uint32_t>(input(all.x, all.y))) + 1;
    }
};

struct Interleaved : Generator<Interleaved> {
    Input<Buffer<uint8_t>> input{"input", 3};
    Output<Buffer<uint8_t>> output{"output", 3};

    void generate() {
        output(x, y, c) = input(x + 1, y, 2 - c);
        input.dim(0).set_stride(3).dim(2).set_stride(1).set_bounds(0, 3);
        output.dim(0).set_stride(3).dim(2).set_stride(1).set_bounds(0, 3);
    }
};

// Takes any strides, and mixes the coordinates in, so that a misplaced element shows.
struct AnyLayout : Generator<AnyLayout> {
    GeneratorParam<int> radius{"radius", 0};
    Input<Buffer<uint32_t>> input{"input", 3};
    Output<Buffer<uint32_t>> output{"output", 3};

    void generate() {
        int r = radius;
        Func row("row");
        row(x, y, c) = input(x - r, y, c) + 3 * input(x + r, y, c);
        output(x, y, c) = row(x, y - r, c) + 5 * row(x, y + r, c) + cast<uint32_t>(x) +
                          7 * cast<uint32_t>(y) + 11 * cast<uint32_t>(c);
        if (r > 0) {
            row.compute_root();
        }
        input.dim(0).set_stride(Expr());
        output.dim(0).set_stride(Expr());
        output.vectorize(x, 4, TailStrategy::GuardWithIf).parallel(y);
        output.specialize(input.dim(0).stride() == 1 && output.dim(0).stride() == 1);
        output.specialize(input.dim(0).stride() == 2 && output.dim(0).stride() == 2);
    }
};

// The contents of `offset` decide what is needed of `input`.
struct Shifted : Generator<Shifted> {
    Input<Buffer<uint8_t>> input{"input", 1};
    Input<Buffer<int8_t>> offset{"offset", 1};
    Output<Buffer<uint8_t>> output{"output", 1};

    void generate() {
        output(x) = input(x + offset(0));
    }
};

// Reads its output, and leaves most of it alone.
struct SparseUpdate : Generator<SparseUpdate> {
    Output<Buffer<uint8_t>> output{"output", 2};

    void generate() {
        output(x, y) = undef<uint8_t>();
        output(output.dim(0).min(), y) += cast<uint8_t>(1);
    }
};

// Allocates four bytes times `count`.
struct BigIntermediate : Generator<BigIntermediate> {
    Input<int> count{"count", 1, 1, 500000000};
    Output<Buffer<int>> output{"output", 1};

    void generate() {
        Func table("table");
        table(x) = x;
        output(x) = table(0) + table(count - 1);
        table.compute_root().vectorize(x, 8, TailStrategy::GuardWithIf);
    }
};
