"""Turns full-range NV12 into interleaved RGB, and averages the luma within `radius`."""

import halide as hl


@hl.generator(name="to_rgb")
class ToRgb:
    radius = hl.GeneratorParam(0)
    luma = hl.InputBuffer(hl.UInt(8), 2)
    chroma = hl.InputBuffer(hl.UInt(8), 3)
    rgb = hl.OutputBuffer(hl.UInt(8), 3)

    def generate(self) -> None:
        x, y, c = hl.Var("x"), hl.Var("y"), hl.Var("c")
        guard = hl.TailStrategy.GuardWithIf
        taps = range(-self.radius, self.radius + 1)
        edged = hl.BoundaryConditions.repeat_edge(self.luma)
        across = hl.Func("across")
        across[x, y] = sum((hl.u16(edged[x + d, y]) for d in taps), hl.u16(0))
        level = sum((hl.f32(across[x, y + d]) for d in taps), hl.f32(0)) / len(taps) ** 2

        u, v = (hl.f32(self.chroma[x // 2, y // 2, plane]) - 128 for plane in (0, 1))
        tint = hl.mux(
            c, [v * hl.f32(1.402), u * hl.f32(-0.344) - v * hl.f32(0.714), u * hl.f32(1.772)]
        )
        self.rgb[x, y, c] = hl.u8_sat(hl.round(level + tint))

        for buffer, channels in ((self.chroma, 2), (self.rgb.output_buffer(), 3)):
            buffer.dim(0).set_stride(channels)
            buffer.dim(2).set_stride(1).set_bounds(0, channels)
        self.rgb.reorder(c, x, y).unroll(c).vectorize(x, 16, guard).parallel(y)
        if self.radius > 0:
            across.compute_root().vectorize(x, 16, guard).parallel(y)


if __name__ == "__main__":
    hl.main()
