"""Take-home exam in statistical methods.

Use any language and any library. Give results in the units of the data. Where a question asks for
a figure or an argument, put it in a PDF report, and hand that in too.
"""

import numpy as np
import scipy
from numpy.typing import NDArray

from grader.checks import Array, Rng, draw_until
from grader.exam import Data, Exam, Interval, Labels, Measurement, PValue, Samples, Value

exercise = Exam()

START, END = 0.5, 6.0  # the window in which decays are seen


def decays(rng: Rng) -> Data:
    times = rng.exponential(rng.uniform(1.8, 2.6), 6000)
    return {"decays.csv": {"t": times[(times > START) & (times < END)][:2000]}}


def likelihood_interval(data: Data, drop: float) -> tuple[float, float, float]:
    """The best lifetime, and the ends of the range in which ln L is within `drop` of its top."""
    t, tau = data["decays.csv"]["t"], np.linspace(1, 4, 30_001)
    log_l = -t.sum() / tau - len(t) * np.log(tau * (np.exp(-START / tau) - np.exp(-END / tau)))
    inside = tau[log_l > log_l.max() - drop]
    return tau[log_l.argmax()], inside[0], inside[-1]


@exercise.question(
    decays,
    points=4,
    by_hand=2,
    mistakes={
        "ignores-window": "This is the mean time. Normalise the density on the window first.",
        "drop-of-one": "Your error is √2 too large. At 1σ, ln L has fallen by ½, not by 1.",
    },
)
def lifetime(data: Data) -> Measurement:
    r"""`decays.csv` holds decay times $t$ in μs, with the density $f(t) \propto e^{-t/\tau}$.

    Only decays between 0.5 and 6 μs are seen. Find $\tau$ and its error by an unbinned
    maximum-likelihood fit. For the points that are marked by hand, draw the fit over the data.
    """
    best, low, high = likelihood_interval(data, 0.5)
    error, mean = (high - low) / 2, data["decays.csv"]["t"].mean()
    mistakes = {"ignores-window": (mean, mean / 2000**0.5), "drop-of-one": (best, error * 2**0.5)}
    return Measurement(best, error, mistakes=mistakes)


@exercise.question(decays, points=2, mistakes={"one-sigma": "This is the interval for 68%."})
def lifetime_interval(data: Data) -> Interval:
    r"""Give the 95% confidence interval for $\tau$ from the likelihood ratio, by Wilks' theorem."""
    (_, *ends), (_, low, high) = (
        likelihood_interval(data, 3.841 / 2),
        likelihood_interval(data, 0.5),
    )
    return Interval(ends[0], ends[1], sigma=(high - low) / 2, mistakes={"one-sigma": (low, high)})


def pearson(counts: NDArray[np.int64]) -> float:
    return float(np.sum((counts - counts.mean()) ** 2 / counts.mean()))


def months(rng: Rng) -> Data:
    """An annual modulation, of a size that leaves the question open."""
    rates = rng.uniform(300, 500) * (1 + 0.06 * np.cos(np.arange(12) * np.pi / 6))
    counts = draw_until(lambda counts: 15 < pearson(counts) < 35, lambda: rng.poisson(rates))
    return {"months.csv": {"month": np.arange(1, 13), "count": counts}}


@exercise.question(
    months,
    points=3,
    mistakes={
        "twelve-degrees": "The rate is fitted to these counts, which costs a degree of freedom.",
        "lower-tail": "You give the probability of a smaller χ². The p-value is that of a larger.",
    },
)
def constant_rate(data: Data) -> PValue:
    r"""`months.csv` holds a detector's counts in twelve months of equal length.

    Give the p-value of a constant rate, by Pearson's $\chi^2$ test.
    """
    p, with_twelve = scipy.special.chdtrc([11, 12], pearson(data["months.csv"]["count"]))
    return PValue(p, mistakes={"twelve-degrees": with_twelve, "lower-tail": 1 - p})


def runs(rng: Rng) -> Data:
    days, background = rng.uniform(1, 3, 6).round(1), rng.uniform(2, 4, 6).round(1)
    counts = rng.poisson(rng.uniform(0.5, 1.2) * days + background)
    return {"runs.csv": {"days": days, "background": background, "count": counts}}


@exercise.question(
    runs,
    points=4,
    mistakes={"ignores-background": "You count every event as signal. Add b to each run's mean."},
)
def signal_rate(data: Data) -> Samples:
    r"""`runs.csv` holds six runs of a search for a rare decay.

    A run of $T$ days, which expects $b$ background events, has a Poisson count of mean $sT + b$.
    Take a flat prior for $s \ge 0$, and sample the posterior of $s$, the signal per day. A Markov
    chain's states are correlated: give 20,000 or more, after the burn-in.
    """
    run, s = data["runs.csv"], np.linspace(1e-9, 12, 6001)

    def posterior(background: Array | float) -> Array:
        means = s[:, None] * run["days"] + background
        log_l = np.sum(run["count"] * np.log(means) - means, axis=1)
        return np.asarray(np.exp(log_l - log_l.max()))

    return Samples(s, posterior(run["background"]), mistakes={"ignores-background": posterior(0)})


def events(rng: Rng) -> Data:
    """Two Gaussian classes. The background is wider, so no straight cut is the best one."""
    shift, width = rng.uniform(0.7, 0.9, 3) * rng.choice([-1, 1], 3), rng.uniform(1.9, 2.1)
    is_signal = rng.random(8000) < 0.5
    x = rng.normal(size=(8000, 3)) * np.where(is_signal, 1, width)[:, None]
    x += np.outer(is_signal, shift)
    log_ratio = (np.sum((x / width) ** 2 - (x - shift) ** 2, axis=1)) / 2 + 3 * np.log(width)
    return {
        "training.csv": dict(zip("xyz", x[:4000].T, strict=True)) | {"label": 1 * is_signal[:4000]},
        "blind.csv": {"id": 10_001 + np.arange(4000)} | dict(zip("xyz", x[4000:].T, strict=True)),
        "truth": is_signal[4000:],
        "best": log_ratio[4000:] > 0,
        "straight": (x[4000:] - shift / 2) @ shift > 0,
    }


@exercise.question(
    events,
    points=4,
    mistakes={"straight-cut": "Your boundary is flat. The classes also differ in their widths."},
)
def blind_labels(data: Data) -> Labels:
    """`training.csv` holds events with three features, and a label that is 1 for signal.

    `blind.csv` holds more events from the same mixture. Label as many of them rightly as you can.
    """
    ids, mistakes = data["blind.csv"]["id"], {"straight-cut": data["straight"]}
    return Labels(ids, data["truth"], data["best"], allowance=0.04, mistakes=mistakes)


def directions(ra: Array, dec: Array) -> Array:
    """Unit vectors, from angles in degrees."""
    ra, dec = np.radians(ra), np.radians(dec)
    return np.stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)], axis=-1)


def close_pairs(ra: Array, dec: Array) -> Array:
    """For each sky, the number of pairs within 15°."""
    units = directions(ra, dec)
    is_close = units @ np.swapaxes(units, -1, -2) > np.cos(np.radians(15))
    return np.asarray((is_close.sum(axis=(-1, -2)) - ra.shape[-1]) // 2)


def sky(rng: Rng) -> Data:
    """Forty directions, five of them from one source, with an excess that toys can measure."""

    def draw() -> dict[str, Array]:
        source = rng.normal([rng.uniform(30, 330), rng.uniform(-30, 30)], 2, (5, 2))
        ra = np.r_[rng.uniform(0, 360, 35), source[:, 0]]
        dec = np.r_[np.degrees(np.arcsin(rng.uniform(-1, 1, 35))), source[:, 1]]
        order = rng.permutation(40)
        return {"ra": ra[order], "dec": dec[order], "is_source": order >= 35}

    def is_fair(drawn: dict[str, Array]) -> bool:
        """The source stands alone, so every sound method picks the same five events."""
        units = directions(drawn["ra"], drawn["dec"])
        near = units @ units.T > np.cos(np.radians(12))
        is_alone = np.array_equal(near.sum(axis=1) >= 4, drawn["is_source"])
        is_whole = np.all(near[drawn["is_source"]] == drawn["is_source"])
        return bool(is_alone and is_whole and 19 <= close_pairs(drawn["ra"], drawn["dec"]) <= 23)

    drawn = draw_until(is_fair, draw)
    return {"is_source": drawn.pop("is_source"), "sky.csv": drawn}


TOYS = 10_000


@exercise.question(
    sky,
    points=4,
    mistakes={"flat-in-dec": "Your skies crowd at the poles. Draw sin(dec) uniformly, not dec."},
)
def clustering(data: Data) -> PValue:
    """`sky.csv` holds the right ascension and declination of 40 cosmic rays, in degrees.

    Count the pairs that are less than 15° apart. How often does an isotropic sky of 40 events have
    at least as many? Simulate 10,000 skies or more.
    """
    rng = np.random.default_rng(0)
    ra, u = rng.uniform(0, 360, (TOYS, 40)), rng.uniform(-1, 1, (TOYS, 40))
    observed = close_pairs(data["sky.csv"]["ra"], data["sky.csv"]["dec"])

    def p_value(dec: Array) -> float:
        return float(np.mean(close_pairs(ra, dec) >= observed))

    mistakes = {"flat-in-dec": lambda: p_value(90 * u)}
    return PValue(p_value(np.degrees(np.arcsin(u))), toys=TOYS, mistakes=mistakes)


@exercise.question(sky, points=2)
def source_ra(data: Data) -> Value:
    """One source has sent five of the events in `sky.csv`, each smeared by about 2°.

    Find it, and give its right ascension, in degrees.
    """
    return Value(data["sky.csv"]["ra"][data["is_source"]].mean(), sigma=2 / 5**0.5)
