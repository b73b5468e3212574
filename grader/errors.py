"""The two ways in which a command ends without a verdict."""


class InputError(Exception):
    """The call was wrong, such as a mistyped name or a missing file. Exit status 2."""


class GraderError(Exception):
    """The grader or an exercise is at fault. Exit status 3; never scored against a student."""


class NotStoredError(GraderError):
    """A check asks the reference for something that a student edition cannot hold."""
