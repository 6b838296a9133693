// Extern stages under the schedules that make Halide pass them the wrong region.

// Each output element is 1 more than the input's, for each use of the Rust function.
struct ScheduledStage : Generator<ScheduledStage> {
    GeneratorParam<std::string> how{"how", ""};
    Input<Buffer<int>> input{"input", 2};
    // The stage rounds both ends of its output out to a `multiple`, or if that is negative only the
    // extent. It reads as far as `reach` around the result.
    Input<int> multiple{"multiple", 1, -64, 64}, reach{"reach", 0, 0, 8};
    Output<Buffer<int>> output{"output", 2};

    Func increment(const Func &source) {
        Func stage;
        stage.define_extern("increment", {source, Expr(multiple), Expr(reach)}, Int(32), {x, y});
        return stage;
    }

    void generate() {
        const std::string name = how;
        const TailStrategy guard = TailStrategy::GuardWithIf;
        Var strip, xo, yo;
        Func edged("edged"), rounded("rounded");
        edged(x, y) = BoundaryConditions::repeat_edge(input)(x, y);
        edged.compute_root();
        Func stage = increment(edged);

        if (name == "split_output") {
            stage.split(y, yo, y, 16).parallel(yo);
            output = stage;
        } else if (name == "aligned_output") {
            stage.align_bounds(y, 16).split(y, yo, y, 16).parallel(yo);
            output = stage;
        } else if (name == "bounded_output") {
            stage.bound(y, 0, 96).split(y, yo, y, 16);
            output = stage;
        } else if (name == "split_in_strips" || name == "tiled_in_strips") {
            output(x, y) = stage(x, y);
            output.split(y, strip, y, 32, guard).parallel(strip);
            stage.compute_at(output, strip);
            if (name == "split_in_strips") {
                stage.split(y, yo, y, 16);
            } else {
                stage.tile(x, y, xo, yo, x, y, 64, 12, guard).parallel(yo);
            }
        } else if (name == "oversized_tiles") {
            output(x, y) = stage(x, y);
            output.split(y, strip, y, 4, guard);
            stage.compute_at(output, strip).split(y, yo, y, 16, guard);
        } else if (name == "rounded_in_strips") {
            rounded(x, y) = stage(x, y);
            output(x, y) = rounded(x, y);
            output.split(y, strip, y, 32, guard).parallel(strip);
            rounded.compute_at(output, strip).vectorize(x, 16, TailStrategy::RoundUp);
            rounded.split(y, yo, y, 8, TailStrategy::RoundUp);
            stage.compute_at(output, strip);
            edged.compute_at(output, strip);
        } else if (name == "used_twice") {
            Func second = increment(stage.compute_root());
            second.compute_root();
            rounded(x, y) = second(x, y) - 1;
            output(x, y) = rounded(x, y);
            rounded.compute_root().vectorize(x, 16, TailStrategy::RoundUp);
        } else if (name == "async_at_root") {
            output(x, y) = stage(x, y);
            stage.compute_root().split(y, yo, y, 16).async();
        }
    }
};

// One output is a stage that Halide runs for 96 rows, even if its buffer is empty.
struct StageBesideRamp : Generator<StageBesideRamp> {
    Output<Buffer<int>> rows{"rows", 2}, ramp{"ramp", 1};

    void generate() {
        Var yo;
        Func zero, stage;
        zero(x, y) = 0;
        stage.define_extern("increment", {zero.compute_root(), Expr(1), Expr(0)}, Int(32), {x, y});
        stage.bound(y, 0, 96).split(y, yo, y, 16);
        rows = stage;
        ramp(x) = x;
    }
};
