// Amplifies each band of a six-level pyramid. Only the coarser levels are stored.
Func detail_boost(const Source &s) {
    std::vector<Func> levels{define(f32(s.in(x, y, c)))};
    for (int level = 1; level < 6; level++) {
        levels.push_back(halve(levels.back()));
        s.by_strips(levels.back(), 16);
    }
    Func merged = levels.back();
    for (int level = 4; level >= 0; level--) {
        Expr band = levels[level](x, y, c) - enlarge(levels[level + 1])(x, y, c);
        merged = define(enlarge(merged)(x, y, c) + band + clamp(band, -8.0f, 8.0f) / 2);
        if (level > 0) {
            s.by_strips(merged, 16);
        }
    }
    Func out = define(u8_sat(merged(x, y, c)));
    s.by_strips(out, 32);
    return out;
}

// Edge-preserving smoothing over 5x5 windows, in two fused passes.
Func guided_filter(const Source &s) {
    const std::vector<int> box(5, 1);
    std::vector<Func> rows;
    auto mean = [&](const Func &f) {
        rows.push_back(filter(f, Float(32), box, 1, 0));
        return filter(rows.back(), Float(32), box, 0, 1)(x, y, c) * 0.04f;
    };
    Func pixel = define(f32(s.in(x, y, c)));
    Expr average = mean(pixel);
    Expr variance = mean(define(pixel(x, y, c) * pixel(x, y, c))) - average * average;
    Expr gain = variance / (variance + 200);
    Func line;
    line(x, y, c) = {gain, average * (1 - gain)};
    Expr slope = mean(define(line(x, y, c)[0])), offset = mean(define(line(x, y, c)[1]));
    Func out = define(u8_sat(slope * s.bare(x, y, c) + offset));
    s.by_strips(line, 64);
    s.by_strips(out, 64);
    for (int i = 0; i < 4; i++) {
        s.slide(rows[i], i < 2 ? line : out);
    }
    return out;
}

// A recursive low-pass down and up the columns, transposed, twice.
Func recursive_blur(const Source &s) {
    Func turned = define(f32(s.in(x, y, c)));
    for (int pass = 0; pass < 2; pass++) {
        Expr length = pass == 0 ? s.height : s.width;
        RDom down(1, length - 1), up(1, length - 1);
        Func column = define(turned(x, y, c));
        column(x, down, c) += (column(x, down - 1, c) - column(x, down, c)) / 2;
        Expr row = length - 1 - up;
        column(x, row, c) += (column(x, row + 1, c) - column(x, row, c)) / 2;
        turned = define(pass == 0 ? column(y, x, c) : u8_sat(column(y, x, c)));

        const int lanes = s.target.natural_vector_size<float>();
        turned.compute_root().tile(x, y, xi, yi, lanes, lanes).vectorize(xi).parallel(y);
        column.compute_at(turned, y).vectorize(x, lanes);
        column.update(0).reorder(x, down).vectorize(x, lanes);
        column.update(1).reorder(x, up).vectorize(x, lanes);
    }
    return turned;
}
