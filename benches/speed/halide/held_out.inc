Func sepia(const Source &s) {
    Func grey;
    grey(x, y) = (77 * u16(s.bare(x, y, 0)) + 150 * u16(s.bare(x, y, 1)) + 29 * u16(s.bare(x, y, 2))) >> 8;
    Func out = define(u8_sat(grey(x, y) * u16(150 - 25 * c) >> 7));
    s.by_rows({grey, out});
    return out;
}

// Erosion, then dilation, over 5x5 windows.
Func opening(const Source &s) {
    std::vector<Func> stages;
    for (int pass = 0; pass < 4; pass++) {
        Func f = pass == 0 ? s.in : stages.back();
        Expr extreme = f(x, y, c);
        for (int d : {-2, -1, 1, 2}) {
            Expr other = pass % 2 ? f(x + d, y, c) : f(x, y + d, c);
            extreme = pass < 2 ? min(extreme, other) : max(extreme, other);
        }
        stages.push_back(define(extreme));
    }
    s.by_rows(stages);
    return stages.back();
}

// The smaller eigenvalue of the structure tensor.
Func corners(const Source &s) {
    Func across = filter(s.in, Float(32), {-1, 0, 1}, 1, 0), down = filter(s.in, Float(32), {-1, 0, 1}, 0, 1);
    auto window = [](const Func &a, const Func &b) {
        return filter(filter(define(a(x, y, c) * b(x, y, c)), Float(32), {1, 1, 1}, 1, 0), Float(32), {1, 1, 1}, 0, 1);
    };
    Func xx = window(across, across), yy = window(down, down), xy = window(across, down);
    Expr spread = hypot(xx(x, y, c) - yy(x, y, c), 2 * xy(x, y, c));
    Func out = define(u8_sat((xx(x, y, c) + yy(x, y, c) - spread) / 16));
    s.by_rows({across, down, xx, yy, xy, out});
    return out;
}

Func gaussian(const Source &s) {
    const std::vector<int> weights{1, 8, 28, 56, 70, 56, 28, 8, 1};
    Func down = filter(s.in, UInt(16), weights, 0, 1);
    Func out = define(u8(filter(down, UInt(32), weights, 1, 0)(x, y, c) >> 16));
    s.by_rows({down, out});
    return out;
}

// The median of the rows' medians.
Func median_strips(const Source &s) {
    auto middle = [](const Expr &a, const Expr &b, const Expr &d) { return max(min(a, b), min(max(a, b), d)); };
    Func across = define(middle(s.in(x - 1, y, c), s.in(x, y, c), s.in(x + 1, y, c)));
    Func out = define(middle(across(x, y - 1, c), across(x, y, c), across(x, y + 1, c)));
    s.by_strips(out, 16);
    s.slide(across, out);
    return out;
}

// Adds a wide glow around highlights, blurred at half size.
Func bloom(const Source &s) {
    const std::vector<int> box(9, 1);
    Func glow = halve(define(max(f32(s.in(x, y, c)) - 128, 0)));
    s.by_strips(glow, 32);
    for (int pass = 0; pass < 2; pass++) {
        Func down = filter(glow, Float(32), box, 0, 1);
        glow = define(filter(down, Float(32), box, 1, 0)(x, y, c) / 128);
        s.by_strips(glow, 32);
        down.compute_at(glow, yi).vectorize(x, s.lanes(down));
    }
    Func out = define(u8_sat(s.bare(x, y, c) + enlarge(glow)(x, y, c)));
    s.by_strips(out, 32);
    return out;
}
