Func brighten(const Source &s) {
    Func out = define(u8_sat(u16(s.bare(x, y, c)) * 3 / 2));
    s.by_rows({out});
    return out;
}

Func blur(const Source &s) {
    Func across = filter(s.in, UInt(16), {1, 1, 1}, 1, 0);
    Func out = define(u8(filter(across, UInt(16), {1, 1, 1}, 0, 1)(x, y, c) / 9));
    s.by_rows({across, out});
    return out;
}

Func edges(const Source &s) {
    Func wide = define(i16(s.in(x, y, c)));
    Func across = filter(filter(wide, Int(16), {-1, 0, 1}, 1, 0), Int(16), {1, 2, 1}, 0, 1);
    Func down = filter(filter(wide, Int(16), {1, 2, 1}, 1, 0), Int(16), {-1, 0, 1}, 0, 1);
    Func out = define(u8_sat(abs(across(x, y, c)) + abs(down(x, y, c))));
    s.by_rows({wide, across, down, out});
    return out;
}

Func unsharp(const Source &s) {
    Func down = filter(s.in, Float(32), {1, 4, 6, 4, 1}, 0, 1);
    Func smooth = filter(down, Float(32), {1, 4, 6, 4, 1}, 1, 0);
    Func out = define(u8_sat(2 * f32(s.bare(x, y, c)) - smooth(x, y, c) / 256));
    s.by_rows({down, smooth, out});
    return out;
}

Func pyramid(const Source &s) {
    std::vector<Func> levels{define(i16(s.in(x, y, c)))}, stages;
    for (int level = 0; level < 4; level++) {
        levels.push_back(halve(levels.back()));
    }
    Func merged = levels.back();
    for (int level = 3; level >= 0; level--) {
        stages.push_back(merged = define((enlarge(merged)(x, y, c) + levels[level](x, y, c)) / 2));
    }
    stages.back() = define(u8_sat(merged(x, y, c)));
    s.by_rows(levels);
    s.by_rows(stages);
    return stages.back();
}

Func blur_strips(const Source &s) {
    Func across = filter(s.in, UInt(16), {1, 1, 1}, 1, 0);
    Func out = define(u8(filter(across, UInt(16), {1, 1, 1}, 0, 1)(x, y, c) / 9));
    s.by_strips(out, 32);
    s.slide(across, out);
    return out;
}

// The bottom row takes 33 rounds of hashing, and the upper half at most two.
Func unbalanced(const Source &s) {
    Expr depth = y * 64 / s.height;
    RDom round(0, 33);
    round.where(round <= depth * depth * depth * depth / 490000);
    Func state = define(u32(s.bare(x, y, c)));
    state(x, y, c) = (state(x, y, c) ^ state(x, y, c) >> 7) * 40503 + u32(round);
    Func out = define(u8(state(x, y, c) >> 3));
    out.split(x, x, xi, s.lanes(out)).vectorize(xi).parallel(y);
    state.compute_at(out, x).vectorize(x).update().reorder(x, round).vectorize(x);
    return out;
}
