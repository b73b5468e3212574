"""A topic file without its private checks, and without all that only they use."""

import ast
import re
from collections.abc import Collection

from grader.errors import GraderError


def public_part(topic: str, private_checks: int) -> str:
    """A private check leaves an empty one behind, so that points and budgets stay the same."""
    if not private_checks:
        return topic
    module = ast.parse(topic)
    private = [node for node in module.body if _is_private(node)]
    if len(private) != private_checks:
        raise GraderError("A private check must be a top-level function marked `private=True`.")
    before = _Uses(module)
    for number, node in enumerate(private):
        assert isinstance(node, ast.FunctionDef)
        node.name, node.returns = f"private_{number}", None
        node.args = ast.arguments([], [], ast.arg("_"), [], [], None, [])
        node.body = ast.parse('"A private check."\nyield').body
    after = _Uses(module)
    gone = before.names - after.names
    module.body = [node for node in module.body if not _defined(node) or _defined(node) - gone]
    _drop_explanations(module, before.mistakes - after.mistakes)
    return ast.unparse(module) + "\n"  # without comments, which could be about a private check


def _is_private(node: ast.stmt) -> bool:
    decorators = getattr(node, "decorator_list", [])
    return any(re.search(r"\bprivate=True\b", ast.unparse(each)) for each in decorators)


class _Uses:
    """The names that the checks and top-level statements use, directly or through others."""

    def __init__(self, module: ast.Module) -> None:
        self.names = {"exercise"}
        pending, reached = [node for node in module.body if not _defined(node)], set[ast.stmt]()
        while pending:
            reached.update(pending)
            used = (inner for node in pending for inner in ast.walk(node))
            self.names |= {node.id for node in used if isinstance(node, ast.Name)}
            pending = [n for n in module.body if n not in reached and _defined(n) & self.names]
        checks = (node for node in reached if not _explanations(node))
        constants = (inner for node in checks for inner in ast.walk(node))
        self.mistakes = {node.value for node in constants if isinstance(node, ast.Constant)}


def _defined(node: ast.stmt) -> set[str]:
    """The helpers or constants that it makes or fills. A check, a task or an import has none."""
    if re.search(r"\.(task|check|random_check|figure)\b", ast.unparse(_heading(node))):
        return set()
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    changed = [
        each.value if isinstance(each, ast.Expr) else each
        for each in ast.walk(node)
        if isinstance(each, ast.Expr) or isinstance(getattr(each, "ctx", None), ast.Store)
    ]
    return {root[1] for each in changed if (root := re.match(r"(\w+)([.\[]|$)", ast.unparse(each)))}


def _heading(node: ast.stmt) -> ast.AST:
    is_definition = isinstance(node, ast.FunctionDef | ast.ClassDef)
    return ast.Tuple(getattr(node, "decorator_list", [])) if is_definition else node


def _explanations(node: ast.AST) -> list[ast.Dict]:
    calls = (each for each in ast.walk(node) if isinstance(each, ast.Call))
    return [
        keyword.value
        for call in calls
        if ast.unparse(call.func).endswith(".task")
        for keyword in call.keywords
        if keyword.arg == "mistakes" and isinstance(keyword.value, ast.Dict)
    ]


def _drop_explanations(module: ast.Module, names: Collection[object]) -> None:
    for table in _explanations(module):
        pairs = zip(table.keys, table.values, strict=True)
        kept = [(key, text) for key, text in pairs if getattr(key, "value", "") not in names]
        table.keys, table.values = [key for key, _ in kept], [text for _, text in kept]
