#!/usr/bin/env python3
"""Time GPBoost's maximum-likelihood fit of a description with a cell per row, and print one JSON line."""

import argparse
import json
from pathlib import Path

import gpboost
import numpy as np
from description import Description, Record, UnsupportedError, read_description
from timer import start_timer, stop_timer


def build_response(description: Description) -> tuple[str, np.ndarray, np.ndarray | None]:
    """Return GPBoost's likelihood, response and weights."""
    first, second = description.statistics[:2]
    match description.family:
        case "gaussian" | "lognormal":
            return "gaussian", second, None
        case "poisson":
            return "poisson", first, None
        case "negbinomial":
            return "negative_binomial", second, None
        case "bernoulli":
            return "bernoulli_logit", first, None
        case "binomial":
            return "binomial_logit", first / np.maximum(first + second, 1), first + second
    raise UnsupportedError(f"the family {description.family}")


def build_random_effects(description: Description) -> Record:
    """Return GPModel's arguments for the terms. Each random slope has its own copy of the grouping factor."""
    if not description.terms:
        raise UnsupportedError("a model without group terms")
    if any(term["times"] for term in description.terms):
        raise UnsupportedError("a random walk")
    if any(term["correlations"] for term in description.terms):
        raise UnsupportedError("correlated effects")
    members = description.members
    arguments: Record = {"group_data": description.arrays[[member["levels"] for member in members]].T.astype(int)}
    value_indices = np.array([member["values"] for member in members])
    if (is_slope := value_indices >= 0).any():
        arguments |= {
            "group_rand_coef_data": description.arrays[value_indices[is_slope]].T,
            "ind_effect_group_rand_coef": 1 + np.flatnonzero(is_slope),
            "drop_intercept_group_rand_effect": is_slope,
        }
    return arguments


def time_fit(description: Description) -> Record:
    likelihood, response, weights = build_response(description)
    predictor, *other_predictors = description.predictors
    if other_predictors:
        raise UnsupportedError("a second formula")
    random_effects = build_random_effects(description)
    slopes = [description.arrays[slope["values"]] for slope in predictor["slopes"]]
    design = np.column_stack([np.ones(len(response)), *slopes])
    offset = description.arrays[predictor["offset"]] if predictor["offset"] >= 0 else None
    start = start_timer()
    model = gpboost.GPModel(likelihood=likelihood, weights=weights, **random_effects)
    model.fit(y=response, X=design, offset=offset)
    seconds = stop_timer() - start
    remarks = f"point estimate; log-likelihood {-model.get_current_neg_log_likelihood():.1f}"
    return {"seconds": seconds, "device": "cpu", "remarks": remarks}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("description", type=Path, help="the directory that bench -describe -describe-rows wrote")
    args = parser.parse_args()
    try:
        print(json.dumps(time_fit(read_description(args.description))))
    except UnsupportedError as error:
        print(json.dumps({"unsupported": str(error)}))


if __name__ == "__main__":
    main()
