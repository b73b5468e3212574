"""What to write instead of a call that older tutorials use, and that its library has removed."""

import re

_NUMPY = {
    "trapz": "np.trapezoid",
    "product": "np.prod",
    "cumproduct": "np.cumprod",
    "alltrue": "np.all",
    "sometrue": "np.any",
    "in1d": "np.isin",
    "row_stack": "np.vstack",
    "round_": "np.round",
    "asscalar": "array.item()",
    "asfarray": "np.asarray(x, dtype=float)",
    "float_": "np.float64",
    "mat": "np.asmatrix",
    "msort": "np.sort(x, axis=0)",
    "math": "the module math",
    "NINF": "-np.inf",
    **dict.fromkeys(("Inf", "Infinity", "infty", "PINF"), "np.inf"),
    **dict.fromkeys(("NaN", "NAN"), "np.nan"),
    **{name: name for name in ("int", "float", "complex", "object", "str")},
}
_SCIPY = {
    "trapz": "scipy.integrate.trapezoid",
    "cumtrapz": "scipy.integrate.cumulative_trapezoid",
    "simps": "scipy.integrate.simpson",
    "romberg": "scipy.integrate.quad",
    "quadrature": "scipy.integrate.quad",
    "binom_test": "scipy.stats.binomtest(…).pvalue",
    "chisqprob": "scipy.stats.chi2.sf",
    "interp2d": "scipy.interpolate.RegularGridInterpolator",
    **{name: f"scipy.special.{name}" for name in ("factorial", "comb", "logsumexp")},
}
_MINUIT = {
    "np_values": "np.array(minuit.values)",
    "np_errors": "np.array(minuit.errors)",
    "np_covariance": "np.array(minuit.covariance)",
    "np_matrix": "np.array(minuit.covariance)",
    "matrix": "minuit.covariance",
    "args": "minuit.values",
    "fitarg": "minuit.values.to_dict()",
    "get_fmin": "minuit.fmin",
    "get_param_states": "minuit.params",
    "get_merrors": "minuit.merrors",
    "migrad_ok": "minuit.valid",
    "print_param": "print(minuit.params)",
    "from_array_func": "Minuit(cost, array_of_starts)",
}
_MINUIT_KEYWORDS = {
    "error_": 'minuit.errors["x"] = 0.1',
    "limit_": 'minuit.limits["x"] = (low, high)',
    "fix_": 'minuit.fixed["x"] = True',
    "errordef": "minuit.errordef = 0.5",
    "print_level": "minuit.print_level = 0",
    "pedantic": "nothing: leave it out",
    "forced_parameters": "Minuit(cost, …, name=names)",
}
_LIBRARIES = (
    ("numpy", "numpy", _NUMPY),
    ("scipy", "scipy", _SCIPY),
    ("Minuit", "iminuit", _MINUIT),
)


def replacement_for(error: str) -> str:
    """Advice for an exception, given as "Type: message", or "" if no removed call explains it."""
    headline = error.partition("\n")[0]
    if keyword := re.match(r"RuntimeError: (\w+) is not one of the parameters", headline):
        for start, new in _MINUIT_KEYWORDS.items():
            if keyword[1].startswith(start):
                return f"`{keyword[1]}=` is from iminuit 1. Make the Minuit first, then use {new}."
    if "'normed'" in headline:
        return "`normed=` has been removed. Use density=True."
    pattern = (
        r"(?:no attribute|cannot import name) '(\w+)'|`(?:np\.)?(\w+)` (?:was|has been) removed"
    )
    if missing := re.search(pattern, headline):
        name, owner = missing[1] or missing[2], headline.replace("NumPy", "numpy")
        owner = re.sub(r" \(.*", "", owner).replace("SciPy", "scipy")  # without the file's path
        for sign, library, table in _LIBRARIES:
            if name in table and re.search(rf"\b{sign}\b(?!\.nd|\.float)", owner):
                return f"`{name}` has been removed from {library}. Use {table[name]}."
    return ""
