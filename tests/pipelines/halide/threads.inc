// Pipelines for the hooks: errors on workers, scheduling, async stages and the cache.

// Every row fails, and says which call it belongs to.
struct FailsRows : Generator<FailsRows> {
    Input<int> id{"id"};
    Output<Buffer<int>> output{"output", 2};

    void generate() {
        Expr work = cast<float>(x + y);
        for (int i = 0; i < 8; i++) {
            work = sin(work);
        }
        output(x, y) = undef<int>();
        output(x, y) += require(x < output.dim(0).max() || id < 0, cast<int>(work), "call", id, "row", y);
        output.update().parallel(y);
    }
};

// Calls the test's closure. A result other than 0 fails the pipeline with that number.
Expr probe(const Expr &closure, const Expr &a, const Expr &b) {
    Expr result = Internal::Call::make(Int(32), "run_probe", {closure, a, b}, Internal::Call::Extern);
    std::string name = Internal::unique_name('r');
    Expr r = Internal::Variable::make(Int(32), name);
    return Internal::Let::make(name, result, require(r == 0, a + 1000 * b, "probe said", r, "."));
}

struct ProbedRows : Generator<ProbedRows> {
    Input<uint64_t> closure{"closure"};
    Output<Buffer<int>> output{"output", 1};

    void generate() {
        output(x) = probe(closure, x, 0);
        output.parallel(x);
    }
};

struct ProbedNest : Generator<ProbedNest> {
    Input<uint64_t> closure{"closure"};
    Output<Buffer<int>> output{"output", 2};

    void generate() {
        output(x, y) = probe(closure, x, y);
        output.parallel(x).parallel(y);
    }
};

// Two async producers in a chain, each with a parallel loop, feed a consumer through rings.
struct ProbedAsync : Generator<ProbedAsync> {
    Input<uint64_t> closure{"closure"};
    Output<Buffer<int>> output{"output", 2};

    void generate() {
        Func first("first"), second("second");
        first(x, y) = probe(closure, 0, y) + x;
        second(x, y) = first(x, y) + first(x, y + 1) + probe(closure, 1, y);
        output(x, y) = second(x, y) + second(x, y + 1) + probe(closure, 2, y);
        for (Func stage : {first, second}) {
            stage.store_root().compute_at(output, y).fold_storage(y, 4).async().parallel(x);
        }
    }
};

// Nested, so that an older entry is in use while a newer one is stored.
struct Memoized : Generator<Memoized> {
    Input<int> key{"key"};
    Output<Buffer<int>> output{"output", 1};

    void generate() {
        Func inner("inner"), middle("middle"), outer("outer");
        Expr counted = Internal::Call::make(Int(32), "count_miss", {x}, Internal::Call::Extern);
        inner(x) = key + counted;
        middle(x) = inner(x) * 2;
        outer(x) = middle(x) + inner(x);
        output(x) = outer(x) + inner(x);
        for (Func stage : {inner, middle, outer}) {
            stage.compute_root().memoize();
        }
    }
};

// Holds a memoized table of 4 MiB for as long as the test's closure takes.
struct MemoTable : Generator<MemoTable> {
    Input<int> key{"key"};
    Input<uint64_t> closure{"closure"};
    Output<Buffer<int>> output{"output", 1};

    void generate() {
        const int size = 1 << 20;
        Func table("table");
        table(x) = x * 7 + key;
        table.compute_root().bound(x, 0, size).vectorize(x, 8).memoize();
        // The closure's result picks the element, so the table is read after it has returned.
        output(x) = table(clamp(probe(closure, x, 0), 0, size - 1));
    }
};

// Ten rows of 16,000 bytes, which Halide puts on the stack by itself.
struct StackRows : Generator<StackRows> {
    Input<uint64_t> closure{"closure"};
    Output<Buffer<int>> output{"output", 1};

    void generate() {
        RDom r(0, 4000);
        Expr total = 0;
        for (int n = 0; n < 10; n++) {
            Func row;
            row(x, y) = (x * (n + 3) + y) % 7;
            total += row(r, y) * row(3999 - r, y);
            row.compute_at(output, y);
        }
        output(y) = sum(total) + probe(closure, 0, 0);
        output.parallel(y);
    }
};

// An update of a tuple takes a lock for each element, and can fail while it holds one.
struct AtomicTuple : Generator<AtomicTuple> {
    Input<int> failing{"failing"};
    Output<Buffer<int>> output{"output", 1};

    void generate() {
        RDom r(0, 1000);
        Func sums("sums");
        sums(x) = {0, 0};
        sums(0) = {sums(0)[0] + require(r != failing, r, "row", r), sums(0)[1] + 1};
        sums.compute_root().update().atomic().parallel(r);
        output(x) = sums(0)[0] + sums(0)[1];
    }
};
