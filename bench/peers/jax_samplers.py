"""The model of hierarchy.stan as a NumPyro function, sampled by NumPyro or nutpie."""

import argparse
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from description import (
    BINOMIAL,
    CUMULATIVE,
    GAUSSIAN,
    MULTINOMIAL,
    NEGBINOMIAL,
    OUTPUT_NAMES,
    POISSON,
    PRIOR_NAMES,
    Description,
    Record,
)
from jax.flatten_util import ravel_pytree
from jax.scipy.special import gammaln
from numpyro.infer import NUTS
from numpyro.infer.util import initialize_model
from timer import start_timer, stop_timer

CHUNK_LENGTH = 25  # NumPyro iterations per call; --warmup and --draws are multiples of it
PRIORS: dict[str, Callable[[np.ndarray], Any]] = {  # of args[argument, scalar]
    "normal": lambda args: dist.Normal(*args[:2]),
    "student_t": lambda args: dist.StudentT(*args),
    "cauchy": lambda args: dist.Cauchy(*args[:2]),
    "exponential": lambda args: dist.Exponential(args[0]),
    "gamma": lambda args: dist.Gamma(*args[:2]),
    "inv_gamma": lambda args: dist.InverseGamma(*args[:2]),
}


def sample_flat(name: str, size: int, support: Any = dist.constraints.real) -> jax.Array:
    return numpyro.sample(name, dist.ImproperUniform(support, (), (size,))) if size else jnp.zeros(0)


def sample_term(data: Record, t: int, sds: jax.Array, is_centred: list[int]) -> tuple[list[jax.Array], ...]:
    """Return the effects and the mean of each member of term t, and its correlations. A walk has no means."""
    member_count, time_count, free_count = len(sds), data["time_count"][t], data["free_count"][t]
    cholesky, correlations = jnp.ones((1, 1)), []
    if member_count > 1:
        cholesky = numpyro.sample(f"cholesky{t}", dist.LKJCholesky(member_count, float(data["lkj_shape"][t])))
        correlations = [(cholesky @ cholesky.T)[np.tril_indices(member_count, -1)]]
    cholesky = sds[:, None] * cholesky

    innovations: list[jax.Array] = []
    deviations = []
    for k in range(member_count):
        conditional_mean = sum(cholesky[k, i] * innovation for i, innovation in enumerate(innovations))
        if is_centred[k]:
            value = numpyro.sample(f"raw{t}_{k}", dist.Normal(conditional_mean, cholesky[k, k]).expand([free_count]))
            innovations.append((value - conditional_mean) / cholesky[k, k])
        else:
            innovations.append(numpyro.sample(f"raw{t}_{k}", dist.Normal().expand([free_count])))
            value = conditional_mean + cholesky[k, k] * innovations[k]
        deviations.append(value)

    if time_count > 0:
        basis = data["walk_basis"][t, :time_count, : time_count - 1]
        return [(value.reshape(-1, time_count - 1) @ basis.T).ravel() for value in deviations], [], correlations
    means = cholesky @ numpyro.sample(f"raw_means{t}", dist.Normal().expand([member_count])) / np.sqrt(free_count + 1)
    expand_zero_sum = dist.transforms.ZeroSumTransform(1)
    return [expand_zero_sum(value) + means[k] for k, value in enumerate(deviations)], [means], correlations


def compute_log_likelihood(data: Record, eta: list[jax.Array], auxiliary: jax.Array, cuts: jax.Array) -> jax.Array:
    family, statistics = data["family"], data["statistics"]
    if family == GAUSSIAN:
        weight, mean, squares = statistics
        log_sigma = eta[1] if len(eta) > 1 else jnp.log(auxiliary[0])
        return -jnp.sum(weight * log_sigma + (squares + weight * (mean - eta[0]) ** 2) * jnp.exp(-2 * log_sigma) / 2)
    if family == POISSON:
        return jnp.sum(statistics[0] * eta[0] - jnp.exp(eta[0]))
    if family == NEGBINOMIAL:
        count, shape = statistics[1], auxiliary[0]
        distinct_counts, frequencies = np.unique(count, return_counts=True)
        normalisation = frequencies @ (gammaln(distinct_counts + shape) - gammaln(shape) + shape * jnp.log(shape))
        return normalisation + jnp.sum(count * eta[0] - (count + shape) * jnp.log(shape + jnp.exp(eta[0])))
    if family == BINOMIAL:
        return jnp.sum(statistics[0] * eta[0] - statistics.sum(0) * jax.nn.softplus(eta[0]))
    if family == MULTINOMIAL:
        (counts, is_offered), log_odds = np.split(statistics, 2), jnp.stack(eta)
        odds = is_offered[0] + jnp.sum(is_offered[1:] * jnp.exp(log_odds), axis=0)
        return jnp.sum(counts[1:] * log_odds) - counts.sum(0) @ jnp.log(odds)
    # The cumulative likelihood, factorised as in hierarchy.stan.
    weight, category = statistics[0], statistics[1].astype(int)
    upper, lower = jnp.append(cuts, 100), jnp.append(-100, cuts)
    gap_terms = np.bincount(category, weight, len(upper)) @ jnp.log(-jnp.expm1(lower - upper))
    return gap_terms - weight @ (jax.nn.softplus(eta[0] - upper[category]) + jax.nn.softplus(lower[category] - eta[0]))


def run_model(description: Description, data: Record) -> None:
    sds = sample_flat("sds", len(data["is_centred"]), dist.constraints.positive)
    auxiliary = sample_flat("auxiliary", data["auxiliary_count"], dist.constraints.positive)
    effects: list[jax.Array] = []
    means, correlations = [jnp.zeros(0)], [jnp.zeros(0)]
    for t, member_count in enumerate(data["member_count"]):
        members = slice(len(effects), len(effects) + member_count)
        term_effects, term_means, term_correlations = sample_term(data, t, sds[members], data["is_centred"][members])
        effects, means, correlations = effects + term_effects, means + term_means, correlations + term_correlations
    raw_coefficients = sample_flat("raw_coefficients", data["coefficient_count"])
    coefficients = raw_coefficients - data["absorption"] @ jnp.concatenate(means)

    cuts = jnp.append(0, jnp.cumsum(auxiliary))
    family_parameters = cuts - coefficients[0] if data["family"] == CUMULATIVE else auxiliary
    scalars = jnp.concatenate([coefficients, sds, family_parameters])
    for name, build_prior in PRIORS.items():
        indices = np.flatnonzero(np.array(data["prior_kind"]) == 1 + PRIOR_NAMES.index(name))
        if len(indices) > 0:
            prior = build_prior(np.array(data["prior_args"], float)[indices].T)
            numpyro.factor(name, prior.log_prob(scalars[indices]).sum())

    eta = [coefficients[p] + data["X"][p] @ coefficients[data["slope_index"][p] - 1] for p in range(data["P"])]
    if data["has_offset"]:
        eta = [value + offset for value, offset in zip(eta, np.split(data["offsets"], data["P"]), strict=True)]
    for member, values in zip(description.members, effects, strict=True):
        contribution = values[description.arrays[member["levels"]].astype(np.int32)]
        if member["values"] >= 0:
            contribution *= description.arrays[member["values"]]
        eta[member["predictor"]] += contribution
    numpyro.factor("likelihood", compute_log_likelihood(data, eta, auxiliary, cuts))
    parts = {"coefficients": [coefficients], "sds": [sds], "auxiliary": [auxiliary]}
    parts |= {"correlations": correlations, "effects": effects}
    numpyro.deterministic("outputs", jnp.concatenate([part for name in OUTPUT_NAMES for part in parts[name]]))


class Target:
    """The model as functions of one unconstrained vector."""

    def __init__(self, description: Description, data: Record) -> None:
        numpyro.enable_x64()
        numpyro.enable_validation(False)
        # Tracing finds the parameters' shapes without compiling each operation on its own.
        functions = []

        def trace_model() -> Any:
            initial, potential, postprocess, _ = initialize_model(
                jax.random.key(0), run_model, model_args=(description, data), dynamic_args=True, validate_grad=False
            )
            functions.extend([potential(description, data), postprocess(description, data)])
            return initial.z

        shapes = jax.eval_shape(trace_model)
        self.potential, self.postprocess = functions
        position, self.unravel = ravel_pytree(jax.tree.map(lambda x: np.zeros(x.shape), shapes))
        self.dimension = len(position)

    def compute_potential(self, position: jax.Array) -> jax.Array:
        return self.potential(self.unravel(position))

    def compute_outputs(self, positions: np.ndarray) -> np.ndarray:
        """Map positions[chain, draw, coordinate] to outputs[chain, draw, value]."""
        compute = jax.jit(jax.vmap(lambda position: self.postprocess(self.unravel(position))["outputs"]))
        return np.array([compute(chain) for chain in positions])

    def draw_initial_position(self, seed: int, radius: float) -> np.ndarray:
        return np.random.default_rng(seed).uniform(-radius, radius, self.dimension)


def sample_numpyro(description: Description, data: Record, args: argparse.Namespace) -> tuple[np.ndarray, Record]:
    jax.config.update("jax_num_cpu_devices", args.chains)
    start = start_timer()
    target = Target(description, data)
    kernel = NUTS(potential_fn=target.compute_potential)

    def run_transition(state: Any, _: None) -> tuple[Any, Any]:
        state = kernel.sample(state, (), {})
        return state, (state.z, state.num_steps, state.diverging)

    # MCMC's loop, compiled once so that each phase is timed alone: "parallel" on a CPU, "vectorized" on a GPU.
    map_chains = jax.pmap if jax.default_backend() == "cpu" else lambda function: jax.jit(jax.vmap(function))
    keys = jax.random.split(jax.random.key(args.seed), args.chains)
    seeds = range(args.seed * args.chains, (args.seed + 1) * args.chains)
    positions = np.array([target.draw_initial_position(seed, args.initial_radius) for seed in seeds])
    state = map_chains(lambda key, position: kernel.init(key, args.warmup, position, (), {}))(keys, positions)
    advance = map_chains(lambda state: jax.lax.scan(run_transition, state, length=CHUNK_LENGTH))
    advance = advance.lower(state).compile()
    for _ in range(args.warmup // CHUNK_LENGTH):
        state, _ = jax.block_until_ready(advance(state))
    warmup_end, chunks = time.perf_counter(), []
    for _ in range(args.draws // CHUNK_LENGTH):
        state, chunk = jax.block_until_ready(advance(state))
        chunks.append(chunk)
    sampling_end = stop_timer()
    positions, step_counts, is_divergent = jax.tree.map(lambda *parts: np.concatenate(parts, axis=1), *chunks)
    return target.compute_outputs(positions), {
        "device": jax.devices()[0].device_kind, "warmup_seconds": warmup_end - start,
        "sampling_seconds": sampling_end - warmup_end, "gradients": int(step_counts.sum()),
        "divergences": int(is_divergent.sum()),
    }  # fmt: skip


def sample_nutpie(description: Description, data: Record, args: argparse.Namespace) -> tuple[np.ndarray, Record]:
    """Sample with nutpie on JAX's gradient, as its PyMC backend can. Each chain is a thread."""
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    start = start_timer()
    target = Target(description, data)
    differentiate = jax.jit(jax.value_and_grad(lambda position: -target.compute_potential(position)))
    differentiate(np.zeros(target.dimension))

    def compute_log_density(position: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = differentiate(position)
        return float(np.asarray(value)), np.asarray(gradient)

    draw_times: dict[int, list[float]] = {}

    def make_recorder(_seed1: int, _seed2: int, chain: int) -> Callable[[np.ndarray], Record]:
        def record_draw(position: np.ndarray) -> Record:
            draw_times.setdefault(chain, []).append(time.perf_counter())
            return {"position": np.array(position)}

        return record_draw

    model = from_pyfunc(
        target.dimension, lambda: compute_log_density, make_recorder, [np.dtype(float)], [(target.dimension,)],
        ["position"], make_initial_point_fn=lambda seed: target.draw_initial_position(seed, args.initial_radius),
    )  # fmt: skip
    trace = nutpie.sample(
        model, chains=args.chains, tune=args.warmup, draws=args.draws, seed=args.seed, progress_bar=False,
        adaptation="low_rank" if args.peer == "nutpie-low-rank" else "diag", save_warmup=False,
    )  # fmt: skip
    stop_timer()
    warmup_ends, ends = np.array([(times[-args.draws - 1], times[-1]) for times in draw_times.values()]).T
    return target.compute_outputs(trace.posterior["position"].values), {
        "device": "cpu", "warmup_seconds": warmup_ends.max() - start, "sampling_seconds": (ends - warmup_ends).max(),
        "gradients": int(trace.sample_stats["n_steps"].sum()),
        "divergences": int(trace.sample_stats["diverging"].sum()),
    }  # fmt: skip
