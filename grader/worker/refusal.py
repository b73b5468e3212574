"""How the worker stops student code that breaks a rule."""


class Refusal(BaseException):
    """Not an `Exception`, so that a student's `except Exception` does not hide the cause."""

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(cause, detail)
        self.cause, self.detail = cause, detail
