"""The result as JUnit XML, for CI systems: one test case for each task."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from grader.render.safe import printable
from grader.results import Result

# A task that is still to do counts as a failure: a skipped test would show as green.
_ELEMENTS = {"failed": "failure", "todo": "failure", "error": "error", "timeout": "error"}


def render(result: Result) -> str:
    cases = [(task.name, task.failure, task.repeat) for task in result.tasks]
    cases += [(n.place, n.failure, "") for n in result.notes if n.is_syntax_error]
    counts = Counter(_ELEMENTS[failure.status] for _, failure, _ in cases if failure)
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=result.exercise, tests=str(len(cases)))
    suite.attrib |= {"failures": str(counts["failure"]), "errors": str(counts["error"])}
    suite.attrib |= {"skipped": "0", "time": f"{sum(task.seconds for task in result.tasks):.3f}"}
    properties = SubElement(suite, "properties")
    for name in ("seed", "score", "max_score"):
        SubElement(properties, "property", name=name, value=str(getattr(result, name)))
    seconds = {task.name: task.seconds for task in result.tasks}
    for name, failure, repeat in cases:
        time = f"{seconds.get(name, 0):.3f}"
        case = SubElement(suite, "testcase", name=name, classname=result.exercise, time=time)
        if failure:
            outcome = SubElement(case, _ELEMENTS[failure.status])
            outcome.set("message", printable(failure.problem))
            outcome.set("type", failure.mistake or failure.status)
            outcome.text = printable(failure.message + (f"\nrepeat: {repeat}" if repeat else ""))
    if notes := [note.failure.message for note in result.notes if not note.is_syntax_error]:
        SubElement(suite, "system-err").text = printable("\n\n".join(notes))
    indent(root)
    document: bytes = tostring(root, encoding="us-ascii", xml_declaration=True)
    return document.decode()
