"""Everything that a topic file needs.

Choose the comparison by what the student's result is:

| the result is                        | use                                    |
|--------------------------------------|----------------------------------------|
| a formula                            | `close`                                |
| an optimum                           | `near_optimum` or `reaches_maximum`    |
| good to a precision that is stated   | `good_to`                              |
| random draws                         | `follows`, `happens_at_rate`, `alike`  |
| a Markov chain                       | `stationary`                           |
| a noisy estimate with no exact null  | `within_noise`                         |
| a whole classifier                   | `separates`                            |
| a matplotlib figure                  | `drawn`, `shows`, `labelled`           |
| something that is plainly so or not  | `holds`                                |

Each comparison also works in any test suite, as `assert follows(…)` or `expect(follows(…))`.
`grader.checks.pictures` draws a topic's figure.
"""

from grader.checks.assertions import expect
from grader.checks.chains import stationary
from grader.checks.classifiers import separates
from grader.checks.comparison import Comparison, Comparisons, any_of, holds, when
from grader.checks.data import Rng, described, draw_until, tabulated
from grader.checks.drawings import Drawing, drawn, labelled, shows
from grader.checks.draws import alike, follows, happens_at_rate
from grader.checks.estimates import within_noise
from grader.checks.exercise import Check, Exercise, Student, Task
from grader.checks.formulas import close
from grader.checks.optima import SIGMAS, near_optimum, reaches_maximum
from grader.checks.precision import good_to
from grader.checks.values import Array, numbers, parts
from grader.results import Figure, Plot

__all__ = [
    "SIGMAS",
    "Array",
    "Check",
    "Comparison",
    "Comparisons",
    "Drawing",
    "Exercise",
    "Figure",
    "Plot",
    "Rng",
    "Student",
    "Task",
    "alike",
    "any_of",
    "close",
    "described",
    "draw_until",
    "drawn",
    "expect",
    "follows",
    "good_to",
    "happens_at_rate",
    "holds",
    "labelled",
    "near_optimum",
    "numbers",
    "parts",
    "reaches_maximum",
    "separates",
    "shows",
    "stationary",
    "tabulated",
    "when",
    "within_noise",
]
