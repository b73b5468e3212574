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
| something that is plainly so or not  | `holds`                                |
"""

from grader.checks.chains import stationary
from grader.checks.classifiers import separates
from grader.checks.comparison import Comparison, Comparisons, any_of, holds, when
from grader.checks.draws import alike, follows, happens_at_rate
from grader.checks.estimates import within_noise
from grader.checks.exercise import Check, Exercise, Rng, Student, Task, described, draw_until
from grader.checks.formulas import close
from grader.checks.optima import SIGMAS, near_optimum, reaches_maximum
from grader.checks.precision import good_to
from grader.checks.values import Array, numbers, parts

__all__ = [
    "SIGMAS",
    "Array",
    "Check",
    "Comparison",
    "Comparisons",
    "Exercise",
    "Rng",
    "Student",
    "Task",
    "alike",
    "any_of",
    "close",
    "described",
    "draw_until",
    "follows",
    "good_to",
    "happens_at_rate",
    "holds",
    "near_optimum",
    "numbers",
    "parts",
    "reaches_maximum",
    "separates",
    "stationary",
    "when",
    "within_noise",
]
