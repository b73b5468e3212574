"""Data-analysis questions: each student gets their own data, and answers with numbers or files.

An exam is an exercise whose tasks are questions, and whose "student" is an answer sheet.
"""

from grader.exam.keys import Interval, Labels, Measurement, PValue, Samples, Value
from grader.exam.questions import Data, Exam

__all__ = ["Data", "Exam", "Interval", "Labels", "Measurement", "PValue", "Samples", "Value"]
