from mo.plugin import Dialect


@Dialect("com.example").translates("Snake")
def snake(g, x, *, alpha=1.0):
    wave = g.Sin(g.Mul(x, alpha))
    return g.Add(x, g.Div(g.Mul(wave, wave), alpha))
