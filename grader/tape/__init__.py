"""What the reference computed, stored so that a student edition needs no reference.

A topic file runs unchanged. Whatever it imports from `reference` or `solutions` is a stand-in,
which answers each call from the tape. A tape is MessagePack of numbers and text, so it cannot
execute code.
"""

from grader.tape.playback import Tape
from grader.tape.recording import Recorder

__all__ = ["Recorder", "Tape"]
