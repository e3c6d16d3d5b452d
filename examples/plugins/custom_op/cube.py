from mo.plugin import Axes, Cost, Dialect, Op


class Cube(Op):
    """`scale * x ** 3`"""

    scale: float = 1.0
    standard = False

    def infer(self, x):
        return x

    def evaluate(self, x):
        return self.scale * x**3

    def cost(self, x):
        return Cost(flops=x.size)

    def label_axes(self, x):
        return Axes.across([], x)

    def expand(self, g, x):
        return g.Mul(g.Mul(x, x), g.Mul(x, self.scale))


@Dialect("com.example").translates("Cube")
def cube(g, x, *, scale=1.0):
    return g.Cube(x, scale=scale)
