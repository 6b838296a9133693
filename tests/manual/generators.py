"""Pipelines with the arguments of those that the manual calls."""

import halide as hl

x, y, c, xi, yi = hl.vars("x y c xi yi")


def schedule(generator):
    if generator.target().has_gpu_feature():
        generator.output.gpu_tile(x, y, xi, yi, 8, 8)


@hl.generator(name="blur")
class Blur:
    input = hl.InputBuffer(hl.UInt(8), 2)
    radius = hl.InputScalar(hl.Int(32))
    output = hl.OutputBuffer(hl.UInt(8), 2)

    def generate(self):
        self.output[x, y] = self.input[x - self.radius, y] / 2 + self.input[x, y] / 2
        schedule(self)


@hl.generator(name="sharpen")
class Sharpen:
    input = hl.InputBuffer(hl.UInt(8), 2)
    output = hl.OutputBuffer(hl.UInt(8), 2)

    def generate(self):
        self.output[x, y] = 2 * self.input[x, y] - self.input[x + 1, y]
        schedule(self)


@hl.generator(name="grid")
class Grid:
    input = hl.InputBuffer(hl.UInt(8), 2)
    sigma = hl.InputScalar(hl.Float(32))
    cell = hl.InputScalar(hl.Int(32))
    output = hl.OutputBuffer(hl.UInt(8), 2)

    def generate(self):
        self.output[x, y] = hl.u8(self.input[x, y] * self.sigma + self.cell)
        schedule(self)


@hl.generator(name="tone")
class Tone:
    input = hl.InputBuffer(hl.UInt(8), 3)
    gain = hl.InputScalar(hl.Float(32))
    output = hl.OutputBuffer(hl.UInt(8), 3)

    def generate(self):
        self.output[x, y, c] = hl.u8(self.input[x, y, c] * self.gain)
        schedule(self)


if __name__ == "__main__":
    hl.main()
