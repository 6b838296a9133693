// One pipeline for each check that only a schedule can provoke.

struct Fault : Generator<Fault> {
    GeneratorParam<std::string> fault{"fault", ""};
    Input<Buffer<int>> input{"input", 1};
    Input<int> p{"p"};
    Output<Buffer<int>> output{"output", 1};

    void generate() {
        const std::string name = fault;
        Func f("f");
        Var outer("outer");
        if (name == "extern_fold") {
            f.define_extern("counting_stage", {}, Int(32), 1);
        } else {
            f(x) = input(x);
        }

        if (name == "bad_fold") {
            output(x) = f(x * clamp(p, -1, 1));
        } else if (name == "small_fold") {
            output(x) = f(x) + f(x + clamp(p, 0, 8));
        } else {
            output(x) = f(x) + p;
        }

        if (name == "explicit_bound") {
            f.compute_root().bound(x, 0, 4);
        } else if (name == "fixed_input") {
            input.dim(0).set_extent(4);
        } else if (name == "debug_file") {
            f.compute_root().debug_to_file("no such folder/f.tmp");
        } else if (name == "aligned") {
            input.set_host_alignment(64);
            output.vectorize(x, 4, TailStrategy::GuardWithIf);
        } else if (name == "bad_fold" || name == "small_fold") {
            f.store_root().compute_at(output, x).fold_storage(x, 2);
        } else if (name == "unspecialized") {
            output.specialize(p == 1);
            output.specialize_fail("p must be 1");
        } else if (name == "extern_fold") {
            output.split(x, outer, x, 3);
            f.store_root().compute_at(output, outer).fold_storage(f.args()[0], 4);
        } else if (name == "bound_storage") {
            f.compute_root().bound_storage(x, 4);
        } else if (name == "split_factor") {
            output.split(x, outer, x, p, TailStrategy::GuardWithIf);
        }
    }
};
