"""The comparisons as assertions, for any test suite."""

from grader.checks.comparison import BUDGET, Comparison, Several


def expect(*comparisons: Comparison | Several, false_fail_rate: float = BUDGET) -> None:
    """Raise an AssertionError with the whole evidence, unless every comparison passes.

    A right result fails them together with a probability of at most `false_fail_rate`.
    """
    __tracebackhide__ = True
    if not comparisons or not 0 < false_fail_rate < 1:
        raise ValueError("`expect` needs a comparison, and a false_fail_rate between 0 and 1")
    each = (item if isinstance(item, Several) else [item] for item in comparisons)
    if failure := Several(one for group in each for one in group).failure(false_fail_rate):
        name = f" [{failure.mistake}]" if failure.mistake else ""
        raise AssertionError(failure.message + name)
