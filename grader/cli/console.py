"""Output for a console or a pipe whose encoding lacks ✓, α or √, as on Windows."""

import codecs
import io
import sys
import unicodedata

_PLAIN = {"✓": "+", "✗": "x", "·": ".", "−": "-", "–": "-", "…": "...", "±": "+/-", "×": "*"}
_PLAIN |= {"√": "sqrt", "≤": "<=", "≥": ">=", "≈": "~", "′": "'", "∞": "inf", "⁄": "/", "°": " deg"}


def spell_out_what_it_lacks() -> None:
    codecs.register_error("spell-out", _spelled_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell-out")


def _spelled_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = unicodedata.normalize("NFKD", error.object[error.start : error.end])
    return "".join(map(_plain, lacking)), error.end


def _plain(character: str) -> str:
    name = unicodedata.name(character, "")
    if name.startswith("GREEK"):
        return name.split()[-1].lower() if character.islower() else name.split()[-1].title()
    if character.isascii() or unicodedata.combining(character):
        return character * character.isascii()
    return _PLAIN.get(character, "?")
