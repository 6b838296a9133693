"""Adds contrast with an S-curve, and darkens the corners."""

from typing import Any

import halide as hl


@hl.generator(name="tone")
class Tone:
    # build.rs chooses the element type.
    input = hl.InputBuffer(None, 3)
    contrast = hl.InputScalar(hl.Float(32))
    output = hl.OutputBuffer(None, 3)

    def generate(self: Any) -> None:
        x, y, c = hl.Var("x"), hl.Var("y"), hl.Var("c")
        white = hl.f32(self.input.type().max())

        def off_centre(position: hl.Var, dimension: int) -> hl.Expr:
            side = self.input.dim(dimension)
            return (position - side.min() + 0.5) / hl.f32(side.extent()) - 0.5

        across, down = off_centre(x, 0), off_centre(y, 1)
        level = self.input[x, y, c] / white
        curved = hl.lerp(level, level * level * (3 - 2 * level), self.contrast)
        lit = curved * (1 - 0.75 * (across * across + down * down))
        self.output[x, y, c] = hl.cast(self.input.type(), hl.clamp(lit, 0.0, 1.0) * white + 0.5)

        any_size = hl.TailStrategy.GuardWithIf
        if self.target().has_gpu_feature():
            self.output.gpu_tile(x, y, hl.Var("xi"), hl.Var("yi"), 16, 8, any_size)
        else:
            lanes = self.natural_vector_size(hl.Float(32))
            self.output.reorder(x, c, y).parallel(y).vectorize(x, lanes, any_size)


if __name__ == "__main__":
    hl.main()
