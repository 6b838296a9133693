// Every kind of argument.

#define EACH_NUMBER(DO)                                                                \
    DO(uint8_t, u8) DO(uint16_t, u16) DO(uint32_t, u32) DO(uint64_t, u64)              \
    DO(int8_t, i8) DO(int16_t, i16) DO(int32_t, i32) DO(int64_t, i64) DO(float, f32)   \
    DO(double, f64)

struct EveryType : Generator<EveryType> {
#define INPUTS(T, name)                         \
    Input<Buffer<T>> in_##name{"in_" #name, 1}; \
    Input<T> add_##name{"add_" #name};
#define OUTPUT(T, name) Output<Buffer<T>> out_##name{"out_" #name, 1};
    EACH_NUMBER(INPUTS)
    INPUTS(bool, flag)
    EACH_NUMBER(OUTPUT)
    OUTPUT(bool, flag)

    void generate() {
#define ADD(T, name) out_##name(x) = in_##name(x) + add_##name;
        EACH_NUMBER(ADD)
        out_flag(x) = in_flag(x) != add_flag;
    }
};

struct HalfFloats : Generator<HalfFloats> {
    Input<Buffer<float16_t>> input{"input", 1};
    Input<Expr> scale{"scale"};
    Output<Buffer<bfloat16_t>> output{"output", 1};

    void generate() {
        output(x) = cast<bfloat16_t>(cast<float>(input(x)) * cast<float>(scale));
    }
};

// An array input, ranks 0 and 5, a tuple output, and names that Rust reserves.
struct Shapes : Generator<Shapes> {
    Input<Buffer<int>[2]> terms{"terms", 1};
    Input<Buffer<int>> self{"self", 0};
    Input<float> type{"type", 0.5f, 0.0f, 2.5f};
    Output<Func> pair{"pair", {Int(32), Float(32)}, 1};
    Output<Buffer<int>> runtime{"runtime", 5};

    void generate() {
        Var z, w, v;
        pair(x) = {terms[0](x) + terms[1](x), terms[0](x) * type};
        runtime(x, y, z, w, v) = self() + x + 2 * y + 4 * z + 8 * w + 16 * v;
    }
};

struct TakesHandle : Generator<TakesHandle> {
    Input<void *> text{"text"};
    Output<int> length{"length"};

    void generate() {
        length() = Internal::Call::make(Int(32), "atoi", {text}, Internal::Call::Extern);
    }
};

struct Prints : Generator<Prints> {
    Output<Buffer<int>> output{"output", 1};

    void generate() {
        output(x) = print(x, "is the index");
        output.parallel(x);
    }
};

// Its stage has an input that is stored rounded up, and is scheduled as `how` says.
struct AwkwardStage : Generator<AwkwardStage> {
    GeneratorParam<std::string> how{"how", "rounded"};
    Input<int> mode{"mode"};
    Output<Buffer<uint8_t>> output{"output", 2};

    void generate() {
        Func fives("fives"), stage("stage"), rounded("rounded");
        Var strip;
        Expr low_bit = (mode & 1) == 1;
        fives(x, y) = cast<uint8_t>(5);
        fives.compute_root();
        stage.define_extern("awkward", {fives, Expr(mode), cast<int8_t>(mode), low_bit},
                            UInt(8), {x, y});
        if (how.value() == "rounded") {
            rounded(x, y) = fives(x, y) + stage(x, y) - 5;
            output(x, y) = rounded(x, y);
            stage.compute_root();
            rounded.compute_root().vectorize(x, 64, TailStrategy::RoundUp);
        } else if (how.value() == "async") {
            output(x, y) = min(stage(x, y), stage(x, y + 1));
            stage.store_root().compute_at(output, y).async();
        } else {
            const bool shifts = how.value() == "shifted";
            stage.split(y, strip, y, 8, shifts ? TailStrategy::ShiftInwards : TailStrategy::GuardWithIf);
            stage.parallel(strip);
            output = stage;
        }
    }
};

// Runs the Rust stage `test_stage` between two Halide ones, a strip at a time.
struct Staged : Generator<Staged> {
    Input<Buffer<uint8_t>> input{"input", 2};
    Input<int> mode{"mode"};
    Output<Buffer<uint16_t>> output{"output", 2};

    void generate() {
        Func halved("halved"), stage("stage");
        Var strip;
        halved(x, y) = input(x, y) / 2;
        stage.define_extern("test_stage", {halved, Expr(mode)}, UInt(16), 2);
        output(x, y) = stage(x, y) + 1;
        output.split(y, strip, y, 2, TailStrategy::GuardWithIf).parallel(strip);
        halved.compute_root();
        stage.compute_at(output, strip);
    }
};
