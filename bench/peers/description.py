"""Read the description that bench/describe.go writes, and derive the data of the peers' programs.

hierarchy.stan and jax_samplers.py share one parameterisation, which is exact for any prior:

- The effects of a group term are a mean plus deviations that sum to zero. The mean is non-centred, and the raw
  intercept and slopes absorb it, so the likelihood does not depend on it.
- A random walk is expanded in the eigenvectors of its covariance matrix, which sum to zero.
- Each member of a term, that is each sd with its effects, is either centred or non-centred. Correlated members are
  conditioned on the earlier ones, through the Cholesky factor of their covariance matrix.
- A cumulative model fixes its first cut at 0 and has an intercept; its thresholds are the cuts less the intercept.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

FAMILY_CODES = {
    "gaussian": 1, "lognormal": 1, "poisson": 2, "negbinomial": 3, "bernoulli": 4, "binomial": 4,
    "multinomial": 5, "categorical": 5, "cumulative": 6,
}  # fmt: skip
GAUSSIAN, POISSON, NEGBINOMIAL, BINOMIAL, MULTINOMIAL, CUMULATIVE = range(1, 7)
PRIOR_NAMES = ["flat", "normal", "student_t", "cauchy", "exponential", "gamma", "inv_gamma"]
POSITIVE_PRIOR_NAMES = {"exponential", "gamma", "inv_gamma"}
OUTPUT_NAMES = ["coefficients", "sds", "auxiliary", "correlations", "effects"]
Record = dict[str, Any]


class UnsupportedError(Exception):
    """The peer cannot express the feature that the message names."""


@dataclass
class Description:
    """The fields of describe.go's description, with the group terms before the random walks."""

    family: str
    arrays: np.ndarray  # [array, cell]
    statistics: np.ndarray  # [statistic, cell]
    predictors: list[Record]
    terms: list[Record]
    family_parameters: list[Record]

    @property
    def members(self) -> list[Record]:
        return [member for term in self.terms for member in term["members"]]

    @property
    def slopes(self) -> list[Record]:
        return [slope for predictor in self.predictors for slope in predictor["slopes"]]

    @property
    def coefficients(self) -> list[Record]:
        return [predictor["intercept"] for predictor in self.predictors] + self.slopes

    def get_array(self, index: int, default: float) -> np.ndarray:
        return self.arrays[index] if index >= 0 else np.full(self.arrays.shape[1], default)

    def list_slope_indices(self, predictor: int) -> np.ndarray:
        """Return the indices of a predictor's slopes among the coefficients."""
        counts = [len(p["slopes"]) for p in self.predictors]
        return len(counts) + sum(counts[:predictor]) + np.arange(counts[predictor])


def read_description(directory: Path) -> Description:
    record = json.loads((directory / "description.json").read_text())
    if "unsupported" in record:
        raise UnsupportedError(record["unsupported"])
    arrays = np.fromfile(directory / "arrays.bin", "<f8").reshape(-1, record["cell_count"])
    terms = sorted(record["terms"], key=lambda term: term["times"] is not None)
    statistics = arrays[record["statistics"]]
    return Description(record["family"], arrays, statistics, record["predictors"], terms, record["family_parameters"])


def choose_centring(description: Description, summary: pd.DataFrame) -> list[bool]:
    """Return for each member whether to centre it, from gpusample's posterior of its sd.

    Given its n free effects, log sd has the variance 1 / 2n. Centring is better where the posterior variance is
    within 4 times that, which means that the data determine over half of each effect's variance, unless the
    posterior reaches towards 0 and forms a funnel.
    """
    is_centred = []
    for term in description.terms:
        for member in term["members"]:
            sd = summary.loc[member["sd"]["name"]]
            log_sd_width = np.log(sd.q95 / sd.q5) / 3.29  # the sd of a normal with the same 90% interval
            is_centred.append(bool(2 * count_free_effects(term) * log_sd_width**2 < 4 and log_sd_width < 0.75))
    return is_centred


def count_free_effects(term: Record) -> int:
    """Return the number of one member's effects, less its sum-to-zero constraints."""
    effect_count = len(term["members"][0]["effects"])
    return effect_count - (effect_count // len(term["times"]) if term["times"] else 1)


def build_walk_basis(times: list[float]) -> np.ndarray:
    """Return basis[time, k], which maps standard normals to a walk with an sd of 1 that sums to zero."""
    paths = np.tri(len(times), len(times) - 1, -1) * np.sqrt(np.diff(times))
    eigenvectors, scales, _ = np.linalg.svd(paths - paths.mean(0), full_matrices=False)
    return eigenvectors * scales


def build_absorption(description: Description) -> np.ndarray:
    """Return absorption[coefficient, member]: how much of a group member's mean each raw coefficient includes."""
    members = [member for term in description.terms if not term["times"] for member in term["members"]]
    absorption = np.zeros((len(description.coefficients), len(members)))
    for k, member in enumerate(members):
        predictor, slope = member["predictor"], member["slope"]
        if member["values"] < 0:
            absorption[predictor, k] = 1
        elif slope >= 0:
            absorption[description.list_slope_indices(predictor)[slope], k] = 1
            absorption[predictor, k] = description.predictors[predictor]["slopes"][slope]["centre"]
    return absorption


def build_sparse_design(description: Description) -> sparse.csr_array:
    """Return the design of the intercepts and the effects, with a block of rows for each predictor."""
    predictor_count, cell_count = len(description.predictors), description.arrays.shape[1]
    cells, shape = np.arange(cell_count), predictor_count * cell_count
    blocks = [sparse.kron(sparse.eye_array(predictor_count), np.ones((cell_count, 1)), format="csr")]
    for member in description.members:
        indices = member["predictor"] * cell_count + cells, description.arrays[member["levels"]].astype(int)
        values = description.get_array(member["values"], 1.0)
        blocks.append(sparse.csr_array((values, indices), shape=(shape, len(member["effects"]))))
    design = sparse.hstack(blocks, format="csr")
    design.eliminate_zeros()
    return design


def check_sampler_support(description: Description, scalars: list[Record]) -> None:
    if description.family not in FAMILY_CODES:
        raise UnsupportedError(f"the family {description.family}")
    if FAMILY_CODES[description.family] == NEGBINOMIAL and len(description.predictors) > 1:
        raise UnsupportedError("a formula for shape")
    for scalar in scalars:
        is_bounded = scalar["prior"] in POSITIVE_PRIOR_NAMES and scalar["name"].startswith("b_")
        if scalar["prior"] not in PRIOR_NAMES or is_bounded:
            raise UnsupportedError(f"the {scalar['prior']} prior of {scalar['name']}")


def build_program_data(description: Description, is_centred: list[bool]) -> Record:
    """Return the data block of hierarchy.stan, whose indices count from 1."""
    scalars = description.coefficients + [m["sd"] for m in description.members] + description.family_parameters
    check_sampler_support(description, scalars)
    family, statistics = FAMILY_CODES[description.family], description.statistics
    predictors, terms, cell_count = description.predictors, description.terms, statistics.shape[1]

    offsets = np.array([description.get_array(predictor["offset"], 0.0) for predictor in predictors])
    if family == POISSON:
        offsets += statistics[1]
    if family == MULTINOMIAL:  # the counts, then 1 for a category on offer and 0 for another
        statistics = np.concatenate([np.maximum(statistics, 0), np.isfinite(statistics)])

    # A predictor with fewer slopes than another is padded with zero columns, which multiply the first coefficient.
    max_slope_count = max(len(predictor["slopes"]) for predictor in predictors)
    dense_design = np.zeros((len(predictors), cell_count, max_slope_count))
    slope_index = np.zeros((len(predictors), max_slope_count), int)
    for p, predictor in enumerate(predictors):
        for k, slope in enumerate(predictor["slopes"]):
            dense_design[p, :, k] = description.arrays[slope["values"]]
        slope_index[p, : len(predictor["slopes"])] = description.list_slope_indices(p)

    time_counts = [len(term["times"] or []) for term in terms]
    max_time_count = max(time_counts, default=0)
    walk_basis = np.zeros((len(terms), max_time_count, max_time_count))
    for t, time_count in enumerate(time_counts):
        if time_count > 0:
            walk_basis[t, :time_count, : time_count - 1] = build_walk_basis(terms[t]["times"])

    sparse_design, absorption = build_sparse_design(description), build_absorption(description)
    return {
        "family": family, "N": cell_count, "P": len(predictors), "K": max_slope_count,
        "statistic_count": len(statistics), "statistics": statistics,
        "coefficient_count": len(description.coefficients), "X": dense_design, "slope_index": slope_index + 1,
        "auxiliary_count": len(description.family_parameters) - (family == CUMULATIVE),
        "has_offset": int(offsets.any()), "offsets": offsets.ravel() if offsets.any() else np.zeros(0),
        "nonzero_count": sparse_design.nnz, "csr_values": sparse_design.data,
        "csr_columns": sparse_design.indices + 1, "csr_row_starts": sparse_design.indptr + 1,
        "term_count": len(terms), "member_count": [len(term["members"]) for term in terms],
        "effect_count": [len(term["members"][0]["effects"]) for term in terms],
        "free_count": [count_free_effects(term) for term in terms], "lkj_shape": [term["lkj_shape"] for term in terms],
        "time_count": time_counts, "max_time_count": max_time_count, "walk_basis": walk_basis,
        "is_centred": [int(flag) for flag in is_centred], "mean_count": absorption.shape[1], "absorption": absorption,
        "prior_count": len(scalars), "prior_kind": [1 + PRIOR_NAMES.index(scalar["prior"]) for scalar in scalars],
        "prior_args": [(scalar["prior_args"] + [0, 0, 0])[:3] for scalar in scalars],
    }  # fmt: skip


def convert_to_variables(description: Description, outputs: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Convert outputs[chain, draw, value], in the order of OUTPUT_NAMES, to gpusample's variables, in place."""
    for p, predictor in enumerate(description.predictors):
        centres = np.array([slope["centre"] for slope in predictor["slopes"]])
        outputs[..., p] -= outputs[..., description.list_slope_indices(p)] @ centres
    scalars = description.coefficients + [member["sd"] for member in description.members]
    names = [scalar["name"] for scalar in scalars + description.family_parameters]
    if description.family == "cumulative":  # the first threshold replaces the intercept, and the others the gaps
        names[0] = names.pop(len(scalars))
        outputs[..., 0] *= -1
        gaps = outputs[..., len(scalars) : len(names)]
        gaps[:] = outputs[..., :1] + gaps.cumsum(-1)
    names += [name for term in description.terms for name in term["correlations"]]
    return names + [name for member in description.members for name in member["effects"]], outputs
