"""The numbers in an answer as a person types it: "2,19 ± 0,05 μs", "2.19(5)" or "3×10^-4"."""

import math
import re
import unicodedata

from grader.errors import InputError

MAX_CHARACTERS = 200

_POWER = re.compile(r"\s*[x×*·]\s*10\s*(?:\^|\*\*)\s*[({]?([+-]?\d+)[)}]?")
_CONCISE = re.compile(r"(?<![\d.,])(\d+)[.,](\d+)\((\d+)\)")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2},\d{3}(?![\d,eE])")
_NUMBER = r"(?:(?<![\d.,])-)?(?<![^\W\d])(?:\d+(?:[{0}]\d+)?|\.\d+)(?:[eE][+-]?\d+)?"


def typed_numbers(text: str, count: int, *, is_share: bool = False) -> list[float]:
    """Exactly `count` numbers. Words and units around them are ignored, but nothing is guessed."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The answer is over {MAX_CHARACTERS} characters long.")
    if re.search("[<>≤≥]", text):
        raise InputError(f"{text!r} is a bound, not a number.")
    if "%" in text and text.count("%") < count and not is_share:
        raise InputError(f"In {text!r}, only one number is in per cent.")
    plain = re.sub("[⁻⁰¹²³⁴-⁹]+", lambda power: f"^{power[0]}", text)
    plain = unicodedata.normalize("NFKC", plain).replace("−", "-")
    plain = re.sub(r"\+\s*/?\s*-|\\pm", "±", _POWER.sub(r"e\1", plain))
    plain = re.sub(r"(?<=[^\W\d])\^-?\d|(?<=[^\W\d]{2})\d\b", "", plain)  # as in m^2 or chi2
    plain = _CONCISE.sub(lambda m: f"{m[1]}.{m[2]} ± {m[3]}e-{len(m[2])}", plain)
    plain = re.sub(r"(?<=\d),(?=-)", ", ", plain)
    for decimal_marks in (".", ".,"):
        found = re.findall(_NUMBER.format(decimal_marks), plain)
        if len(found) != count:
            continue
        # Nobody writes an error of 0,050 with a thousands separator, so that settles the value too.
        commas = [each for each in found if "," in each]
        if commas and all(_THOUSANDS.fullmatch(each.lstrip("-")) for each in commas):
            raise InputError(f"In {text!r}, the comma could mark decimals or thousands.")
        values = [float(each.replace(",", ".")) for each in found]
        if all(map(math.isfinite, values)) and not re.search(r"\)\s*[eE][+-]?\d", plain):
            return [value / 100 for value in values] if is_share and "%" in text else values
    raise InputError(f"{text!r} cannot be read as {'one number' if count == 1 else 'two numbers'}.")
