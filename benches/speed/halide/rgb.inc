// Colour pipelines that are tuned by hand, from next to no work upwards.

// Mixes the channels, and reads each pixel once.
Func colour_matrix(const Source &s) {
    const int weights[3][3] = {{82, -12, -6}, {-9, 78, -5}, {-4, -14, 82}};
    std::vector<Expr> channels;
    for (const auto &row : weights) {
        Expr sum = i16(32);
        for (int k = 0; k < 3; k++) {
            sum += i16(s.bare(x, y, k)) * row[k];
        }
        channels.push_back(u8_sat(sum >> 6));
    }
    Func out = define(mux(c, channels));
    out.bound(c, 0, 3).reorder(c, x, y).unroll(c).vectorize(x, s.lanes(out)).parallel(y, 16, TailStrategy::GuardWithIf);
    return out;
}

Func binomial(const Source &s) {
    Func down = filter(s.in, UInt(16), {1, 4, 6, 4, 1}, 0, 1);
    Func out = define(u8((filter(down, UInt(16), {1, 4, 6, 4, 1}, 1, 0)(x, y, c) + 128) >> 8));
    s.by_strips(out, 32);
    down.compute_at(out, yi).vectorize(x, s.lanes(down));
    return out;
}

// Moves each pixel's chroma towards its neighbours', and leaves its luma alone.
Func chroma_denoise(const Source &s) {
    Func luma, chroma = define(i16(s.in(x, y, c)) - i16(s.in(x, y, 1)));
    luma(x, y) = i16(s.in(x, y, 1));
    Func across = filter(chroma, Int(16), {1, 2, 3, 4, 3, 2, 1}, 1, 0);
    Func smooth = filter(across, Int(32), {1, 2, 3, 4, 3, 2, 1}, 0, 1);
    Func out = define(u8_sat(luma(x, y) + (smooth(x, y, c) >> 8)));
    s.by_strips(out, 64);
    s.slide(chroma, out);
    s.slide(across, out);
    return out;
}

// Held out: a curve and a vignette in floats.
Func filmic(const Source &s) {
    Expr level = f32(s.bare(x, y, c)) / 255, dx = f32(x) / s.width - 0.5f, dy = f32(y) / s.height - 0.5f;
    Expr lit = level * (1.3f - dx * dx - dy * dy);
    Func out = define(u8_sat(255 * lit * (2.51f * lit + 0.03f) / (lit * (2.43f * lit + 0.59f) + 0.14f)));
    s.by_strips(out, 16);
    return out;
}

// Held out: the difference between a dilation and an erosion.
Func outline(const Source &s) {
    Func most = define(max(s.in(x, y - 1, c), s.in(x, y, c), s.in(x, y + 1, c)));
    Func least = define(min(s.in(x, y - 1, c), s.in(x, y, c), s.in(x, y + 1, c)));
    Func out = define(max(most(x - 1, y, c), most(x, y, c), most(x + 1, y, c)) -
                      min(least(x - 1, y, c), least(x, y, c), least(x + 1, y, c)));
    s.by_strips(out, 32);
    for (Func f : {most, least}) {
        f.compute_at(out, yi).vectorize(x, s.lanes(f));
    }
    return out;
}
