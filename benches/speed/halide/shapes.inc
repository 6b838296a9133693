// Equalisation, from a histogram for each strip.
Func histogram(const Source &s) {
    Func partial, counts, below;
    RDom pixels(0, s.width, 0, 16), strips(0, (s.height + 15) / 16), levels(1, 255);
    pixels.where(y * 16 + pixels.y < s.height);
    partial(x, y) = 0;
    partial(i32(s.bare(pixels.x, min(y * 16 + pixels.y, s.height - 1), 0)), y) += 1;
    counts(x) = 0;
    counts(x) += partial(x, strips);
    below(x) = counts(x);
    below(levels) += below(levels - 1);
    Func curve;
    curve(x) = u8(i64(below(x)) * 255 / (s.width * s.height));
    Func out = define(curve(s.bare(x, y, c)));
    s.by_rows({partial, out});
    partial.update().parallel(y);
    counts.compute_root().update().reorder(x, strips).vectorize(x, 16);
    below.compute_root();
    curve.compute_root();
    return out;
}

// The first 96 columns times the first 96 rows, in register tiles.
Func matrix_product(const Source &s) {
    RDom k(0, 96);
    Func left = define(f32(s.bare(x, y, c))), right = define(f32(s.bare(x, y, c)));
    Func product = define(0.0f);
    product(x, y, c) += left(k, y, c) * right(x, k, c);
    Func out = define(u8(i32(product(x, y, c)) >> 13));
    const int lanes = s.lanes(product);
    out.tile(x, y, xi, yi, 2 * lanes, 4).vectorize(xi, lanes).parallel(y);
    product.compute_at(out, x).vectorize(x, lanes).unroll(x).unroll(y);
    product.update().reorder(x, y, k).vectorize(x, lanes).unroll(x).unroll(y);
    s.by_rows({left, right});
    return out;
}

Func nested(const Source &s) {
    Func across = filter(s.in, UInt(16), {1, 2, 1}, 1, 0);
    Func out = define(u8(filter(across, UInt(16), {1, 2, 1}, 0, 1)(x, y, c) / 16));
    out.vectorize(x, s.lanes(out)).parallel(y).parallel(c);
    across.compute_at(out, c).vectorize(x, s.lanes(across)).parallel(y);
    return out;
}

// A producer runs ahead of its consumer through a ring of strips.
Func async_stage(const Source &s) {
    Func across = filter(s.in, Float(32), {1, 6, 15, 20, 15, 6, 1}, 1, 0);
    Func out = define(u8(filter(across, Float(32), {1, 6, 15, 20, 15, 6, 1}, 0, 1)(x, y, c) / 4096));
    out.split(y, y, yi, 8, TailStrategy::GuardWithIf).vectorize(x, s.lanes(across));
    across.store_at(out, c).compute_at(out, y).fold_storage(y, 32).vectorize(x, s.lanes(across)).async();
    return out;
}

// Three producers, each at most two rows ahead of the next.
Func async_chain(const Source &s) {
    std::vector<Func> stages{define(s.bare(x, y, c) + 1)};
    while (stages.size() < 3) {
        stages.push_back(define(stages.back()(x, y, c) + 1));
    }
    Func out = define(stages.back()(x, y, c));
    out.vectorize(x, s.lanes(out));
    for (Func stage : stages) {
        stage.store_at(out, c).compute_at(out, y).fold_storage(y, 2).vectorize(x, s.lanes(out)).async();
    }
    return out;
}

// The first eighth of the rows holds nearly all the work.
Func skewed(const Source &s) {
    RDom round(0, 64);
    round.where(y < s.height / 8);
    Func state = define(u32(s.bare(x, y, c)));
    state(x, y, c) = (state(x, y, c) ^ state(x, y, c) >> 7) * 40503 + u32(round);
    Func out = define(u8(state(x, y, c) >> 3));
    out.split(x, x, xi, s.lanes(out)).vectorize(xi).parallel(y);
    state.compute_at(out, x).vectorize(x).update().reorder(x, round).vectorize(x);
    return out;
}

// So little work that the transfers, and the call itself, take most of the time.
Func on_gpu(const Source &s) {
    Func out = define(s.bare(x, y, c) + 7);
    out.gpu_tile(x, y, xi, yi, 32, 8);
    return out;
}

// Each tile of 64x2 pixels makes a heap allocation.
Func small_allocations(const Source &s) {
    Func across = filter(s.in, UInt(16), {1, 2, 1}, 1, 0);
    Func out = define(u8(filter(across, UInt(16), {1, 2, 1}, 0, 1)(x, y, c) / 16));
    out.tile(x, y, xi, yi, 64, 2).vectorize(xi, s.lanes(across)).parallel(y);
    across.compute_at(out, x).store_in(MemoryType::Heap).vectorize(x, s.lanes(across));
    return out;
}
