"""Write tails.csv: textbook log densities and their derivatives, from mpmath at 500 digits.

Run as: python tails.py > tails.csv
"""

import csv
import sys
from itertools import product

from mpmath import exp, expm1, log, loggamma, mp, mpf, ncdf, pi

mp.dps = 500
CDF = {"logit": lambda x: 1 / (1 + exp(-x)), "probit": ncdf, "cloglog": lambda x: -expm1(-exp(x))}
FAR = {
    "logit": [-700, -40, 0.3, 40, 700],
    "probit": [-40, -20.1, -19.9, -6, 0.3, 9, 40],
    "cloglog": [-700, -39, -5, 0.3, 3, 6],
}


def bernoulli(link):
    return lambda y, eta: log(CDF[link](eta) if y else 1 - CDF[link](eta))


def cumulative(link):
    def density(y, mu, *thresholds):
        cuts = [0, *(CDF[link](t - mu) for t in thresholds), 1]
        return log(cuts[int(y) + 1] - cuts[int(y)])

    return density


def beta(link):
    def density(y, eta, log_phi):
        a, b = CDF[link](eta) * exp(log_phi), (1 - CDF[link](eta)) * exp(log_phi)
        return loggamma(a + b) - loggamma(a) - loggamma(b) + (a - 1) * log(y) + (b - 1) * log(1 - y)

    return density


def negbinomial(y, log_mu, log_shape):
    mu, a = exp(log_mu), exp(log_shape)
    return loggamma(y + a) - loggamma(a) - loggamma(y + 1) + a * log(a / (a + mu)) + y * log(mu / (a + mu))


def student(y, mu, log_sigma, eta):
    nu, z = 1 + exp(eta), (y - mu) / exp(log_sigma)
    return loggamma((nu + 1) / 2) - loggamma(nu / 2) - log(nu * pi) / 2 - log_sigma - (nu + 1) / 2 * log(1 + z * z / nu)


def gamma(y, log_mu, log_shape):
    a = exp(log_shape)
    return a * (log_shape - log_mu) - loggamma(a) + (a - 1) * log(y) - a * y / exp(log_mu)


def zero_inflated_poisson(y, log_mu, eta):
    zi = CDF["logit"](eta)
    return log(zi * (y == 0) + (1 - zi) * exp(y * log_mu - exp(log_mu) - loggamma(y + 1)))


def categorical(y, *eta):
    return [0, *eta][int(y)] - log(1 + sum(exp(x) for x in eta))


def cases():
    for link, far in FAR.items():
        yield f"bernoulli({link})", bernoulli(link), product([0, 1], far)
        yield f"beta({link})", beta(link), product([1e-30, 0.6], [far[0], 0.3, far[-1]], [-15, 2.7, 20])
        mus = [-x for x in far]
        yield f"cumulative({link})", cumulative(link), product([0, 2], mus, [-0.5], [0.1])
        yield f"cumulative({link})", cumulative(link), product([1], mus, [0.1], [0.1 + 1e-12, 0.109, 0.111, 0.6])
        yield f"cumulative({link})", cumulative(link), [(1, 0.2, far[0], far[-1])]
    yield "negbinomial", negbinomial, product([0, 3, 2000], [-30, 1, 7.6], [-18.5, 0, 2.07, 2.09, 12, 27.7])
    yield "student", student, product([0.5, 40, 1e12], [0], [-0.2], [-30, 1, 2.7, 2.8, 20.8])
    yield "gamma", gamma, product([1e-200, 2], [-30, 0.7], [-18.5, 0, 2.07, 2.09, 14])
    yield "zero_inflated_poisson", zero_inflated_poisson, product([0, 4], [-30, 1, 7], [-700, 0.3, 700])
    yield "categorical", categorical, product([0, 2], [-800, 800], [-790, 1, 799])


out = csv.writer(sys.stdout, lineterminator="\n")
out.writerow(["family", "y", "eta", "log density", "slopes"])
step = mpf(10) ** -40
for family, density, points in cases():
    for y, *point in points:
        eta = [mpf(x) for x in point]
        value = density(mpf(y), *eta)
        slopes = [(density(mpf(y), *eta[:k], x + step, *eta[k + 1 :]) - value) / step for k, x in enumerate(eta)]
        out.writerow([family, y, " ".join(map(str, point)), float(value), " ".join(str(float(s)) for s in slopes)])
