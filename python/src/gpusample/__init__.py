"""Bayesian hierarchical regression from a data frame and a brms formula.

    fit = gpusample.fit("Reaction ~ Days + (Days | Subject)", data)
    fit.summary()

Every computation runs in the gpusample binary. An option has the name of its flag, with _ for -.
"""

from ._binary import VERSION, find_binary
from ._errors import GpusampleError, InputError, UntrustedWarning, VersionError
from ._result import Fit, compare_kfold, compare_loo, load
from ._sampling import ColumnCoding, fit

__version__ = VERSION
__all__ = [
    "ColumnCoding",
    "Fit",
    "GpusampleError",
    "InputError",
    "UntrustedWarning",
    "VersionError",
    "compare_kfold",
    "compare_loo",
    "find_binary",
    "fit",
    "load",
]
