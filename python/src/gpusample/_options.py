"""The groups of options that several functions share. Each option is the flag of the same name."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from ._frames import Data, FilePath

type Device = str | int | Sequence[int]
type Names = str | Sequence[str]


class PredictionOptions(TypedDict, total=False):
    """The options of predict and effects."""

    by: Names
    weights: str
    parameter: str
    shares: bool
    groups: Names
    no_groups: bool
    quantiles: Sequence[float]
    seed: int
    save_draws: FilePath
    force: bool
    device: Device
    delimiter: str
    decimal: Literal[".", ","]
    na: Sequence[str | float]
    skip: int


class LOOOptions(TypedDict, total=False):
    """The options of loo. pointwise returns a line for each row instead of the totals."""

    pointwise: bool
    no_refit: bool
    max_refits: int
    r2: bool
    device: Device


class KFoldOptions(TypedDict, total=False):
    """The options of kfold. data is the fitted data, which is needed if the formula lacks the column group."""

    pointwise: bool
    folds: int
    group: str
    data: Data
    seed: int
    ess: int
    out: FilePath
    fold: int
    collect: bool
    device: Device
    progress: bool
