"""Averages `length` pixels along a diagonal, so what it reads depends on an argument."""

import halide as hl


@hl.generator(name="motion_blur")
class MotionBlur:
    input = hl.InputBuffer(hl.UInt(8), 2)
    length = hl.InputScalar(hl.UInt(8))
    output = hl.OutputBuffer(hl.UInt(8), 2)

    def generate(self) -> None:
        x, y = hl.Var("x"), hl.Var("y")
        step = hl.RDom([(0, hl.i32(self.length))])
        total = hl.sum(hl.u16(self.input[x + step.x, y - step.x]))
        self.output[x, y] = hl.u8(total / self.length)
        self.output.vectorize(x, 32, hl.TailStrategy.GuardWithIf).parallel(y)


if __name__ == "__main__":
    hl.main()
