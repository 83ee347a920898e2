"""Prints the tables of polynomial coefficients in fp64.cl and fp32.cl."""

import textwrap
from collections.abc import Callable
from decimal import Decimal, getcontext
from math import cos, pi

getcontext().prec = 90
PI = Decimal("3.14159265358979323846264338327950288419716939937510582097494459")


def mills(z: Decimal) -> Decimal:
    """The normal's upper tail over its density."""
    if z > 3:  # Laplace's continued fraction
        hazard = z
        for k in range(2000, 0, -1):
            hazard = z + k / hazard
        return 1 / hazard
    term, series = z, z
    for k in range(1, 200):
        term *= z * z / (2 * k + 1)
        series += term
    return (PI / 2).sqrt() * (z * z / 2).exp() - series


def show(name: str, function: Callable[[Decimal], Decimal], low: float, high: float, degree: int, digits: int) -> None:
    """Interpolates at Chebyshev's nodes in Newton's form, and multiplies that out."""
    nodes = [Decimal(low + (high - low) * (1 + cos(pi * (k + 0.5) / (degree + 1))) / 2) for k in range(degree + 1)]
    table = [function(x) for x in nodes]
    for order in range(1, degree + 1):
        for k in range(degree, order - 1, -1):
            table[k] = (table[k] - table[k - 1]) / (nodes[k] - nodes[k - order])
    powers: list[Decimal] = []
    for node, difference in zip(reversed(nodes), reversed(table), strict=True):
        powers = [a - node * b for a, b in zip([difference, *powers], [*powers, Decimal(0)], strict=True)]
    listed = ", ".join(repr(float(f"{c:.{digits}g}")) for c in powers)
    numbers = textwrap.fill(listed, 116, initial_indent="    ", subsequent_indent="    ")
    print(f"constant scalar {name}[{degree + 1}] = {{\n{numbers}}};")


for digits, degrees in ((17, (9, 6, 22)), (9, (5, 3, 11))):
    show("expm1_over_r", lambda r: (r.exp() - 1) / r, -0.3466, 0.3466, degrees[0], digits)
    show("log_over_s", lambda z: ((1 + z.sqrt()) / (1 - z.sqrt())).ln() / z.sqrt(), 0, 0.02944, degrees[1], digits)
    show("mills", lambda t: 10 / (1 - t) * mills(5 * (1 + t) / (1 - t)), -1, 1, degrees[2], digits)
