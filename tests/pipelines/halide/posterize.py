"""A Python generator, to show that they work like the C++ ones."""

import halide as hl


@hl.generator(name="posterize")
class Posterize:
    levels = hl.GeneratorParam(2)
    source = hl.InputBuffer(hl.UInt(8), 1)
    result = hl.OutputBuffer(hl.UInt(8), 1)

    def generate(self):
        x = hl.Var("x")
        step = 256 // self.levels
        self.result[x] = self.source[x] / step * step


if __name__ == "__main__":
    hl.main()
