// Pipelines for `control::Limits`.

// Each row of a parallel loop allocates four bytes times `count`.
struct ScratchRows : Generator<ScratchRows> {
    GeneratorParam<bool> on_stack{"on_stack", false};
    Input<int> count{"count", 1, 1, 100000000};
    Output<Buffer<int>> output{"output", 1};

    void generate() {
        Func row("row");
        row(x, y) = x + y;
        output(y) = row(0, y) + row(count - 1, y);
        output.parallel(y);
        row.compute_at(output, y).store_in(on_stack ? MemoryType::Stack : MemoryType::Auto);
    }
};

// A memoized table that a parallel loop fills, so that a call can stop with half of it written.
struct MemoRows : Generator<MemoRows> {
    Input<int> key{"key"};
    Input<uint64_t> closure{"closure"};
    Output<Buffer<int>> output{"output", 2};

    void generate() {
        Func table("table");
        table(x, y) = key + probe(memoize_tag(closure, 0), x, y);
        table.compute_root().parallel(y).memoize();
        output(x, y) = table(x, y);
    }
};

// No loop is parallel. The closure runs between two allocations of four bytes times `count`.
struct TwoTables : Generator<TwoTables> {
    Input<uint64_t> closure{"closure"};
    Input<int> count{"count", 1, 1, 100000000};
    Output<Buffer<int>> output{"output", 1};

    void generate() {
        Func first("first"), asked("asked"), second("second");
        first(x) = x;
        asked() = probe(closure, first(0), 0);
        second(x) = x + asked();
        output(x) = first(0) + first(count - 1) + second(0) + second(count - 1);
        for (Func stage : {first, asked, second}) {
            stage.compute_root();
        }
    }
};
