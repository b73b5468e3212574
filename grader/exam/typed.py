"""The numbers in an answer as a person types it: "2,19 ± 0,05 μs", "2.19(5)" or "3×10^-4".

The whole answer must fit one of a few forms. What does not is refused, never searched for digits.
"""

import math
import re
import unicodedata

from grader.errors import InputError

MAX_CHARACTERS = 200

_BOUND = r"[<>≤≥]|\b(than|below|above|under|over|least|most|up to|or|not)\b"
_POWER = r"\s*[x×*·]\s*10\s*(?:\^|\*\*)\s*[({]?([+-]?\d+)[)}]?"
_NUMBER = r"(?:\d+(?:[.,]\d+|\.)?|(?<![\w.,])[.,]\d+)(?:e[+-]?\d+)?"
_LABEL = r"(?:[^=:]*[^\W\d][^=:]*[=:]|[^\d.,+±-]*?)[\s\[(≈~]*"
_UNIT = r"(?:\s*(?!(?:to|and|pm)(?![a-z]))(?:[^\W\d]|[%°/])+(?:\^-?\d)?)*+"
_FIRST = rf"{_LABEL}(?P<first>[+-]?\s?{_NUMBER}){_UNIT}"
_END = rf"{_UNIT}[\s\])]*{_UNIT}\.?"
# A comma alone parts two numbers only if it cannot be the decimal comma of one.
_JOINT = r"(?:\s*(?:±|pm|to|and|\.{2,3}|;|,(?=[\s-])|,(?=\d+[.,]\d))\s*|-|\s+-\s+|\s+(?!-))"
_FORMS = {1: _FIRST + _END, 2: rf"{_FIRST}{_JOINT}(?P<second>(?<!-)-?{_NUMBER}|{_NUMBER}){_END}"}


def typed_numbers(
    text: str, count: int, *, size: float | None = None, is_probability: bool = False
) -> list[float]:
    """Exactly `count` numbers, with any name before them and any unit after them.

    The right answer's `size` can rule out that the comma in 2,465 marks thousands.
    """
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The answer is over {MAX_CHARACTERS} characters long.")
    plain = _spelled_plainly(text)
    if re.search(_BOUND, plain):
        raise InputError(f"{text!r} is a bound or a choice, not a number.")
    if count == 2 and _is_unclear_pair(plain):
        raise InputError(f"In {text!r}, it is not clear whether a factor applies to both numbers.")
    match = re.fullmatch(_FORMS[count], re.sub(_POWER, r"e\1", plain))
    found = [match[name] for name in ("first", "second")[:count]] if match else []
    values = [float(re.sub(r"\s", "", each).replace(",", ".")) for each in found]
    if not values or not all(map(math.isfinite, values)):
        raise InputError(f"{text!r} cannot be read as {['one number', 'two numbers'][count - 1]}.")
    # Nobody writes an error of 0,050 with a thousands separator, so that settles the value too.
    commas = [re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", each) for each in found if "," in each]
    if commas and all(commas) and (size is None or size > 100):
        raise InputError(f"In {text!r}, the comma could mark decimals or thousands.")
    if not is_probability:
        return values
    values = [value / 100 if "%" in plain else value for value in values]
    if not 0 <= values[0] <= 1 or re.search("σ|sigma", plain):
        raise InputError(f"{text!r} is not a probability.")
    return values


def _spelled_plainly(text: str) -> str:
    plain = re.sub("[⁻⁰¹²³⁴-⁹]+", lambda power: f"^{power[0]}", text)
    plain = re.sub("[−‐-—]", "-", unicodedata.normalize("NFKC", plain)).lower().strip()
    plain = re.sub(r"per ?cent|pct", "%", re.sub(r"\+\s*/?\s*-|\\pm", "±", plain))
    plain = re.sub(r"(\d\.\d+),(?=\d)", r"\1, ", plain)
    return re.sub(
        r"(?<![\d.,])(\d+)[.,](\d+) ?\((\d+)\)(e[+-]?\d+)?",
        lambda m: f"{m[1]}.{m[2]}{m[4] or ''} ± {m[3]}e{int((m[4] or 'e0')[1:]) - len(m[2])}",
        plain,
    )


def _is_unclear_pair(plain: str) -> bool:
    """Such as 2.19 ± 0.05 × 10^-6, or 2.19 ± 2%."""
    factors = re.findall(rf"{_POWER}|%|(?<![\d.,])0[.,]\d+e[+-]?\d", plain)
    return len(factors) == 1
