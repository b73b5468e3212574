"""Mistakes that no one listed: every small mechanical change to a solution."""

import ast
import tomllib
from collections import Counter
from collections.abc import Iterator
from copy import copy

from grader.answers import Answer
from grader.course import Entry
from grader.stubs import functions, read_text

_OTHER_OPERATOR: dict[type[ast.AST], type[ast.operator] | type[ast.boolop]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.Mod: ast.FloorDiv,
    ast.Pow: ast.Mult,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.And: ast.Or,
    ast.Or: ast.And,
}
_OTHER_COMPARISONS: dict[type[ast.cmpop], list[type[ast.cmpop]]] = {
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
}
_DROPPED = ast.Assign | ast.AugAssign | ast.Expr | ast.If | ast.For | ast.While | ast.Break


def mutants(entry: Entry, task: str) -> Iterator[Answer]:
    """Each is labelled with its changed line, which stays true when other lines are edited."""
    text = read_text(entry.solution)
    written = functions(text)[task]
    (function,) = ast.parse(written).body
    before, repeats = ast.unparse(function).split("\n"), Counter[str]()
    for mutated in _variants(function):
        after = ast.unparse(mutated)
        old, new = next(
            (old.strip(), new.strip())
            for old, new in zip(before, after.split("\n"), strict=False)
            if old != new
        )
        label = f"without {old}" if new == "pass" else new
        repeats[label] += 1
        label += f" (#{repeats[label]})" * (repeats[label] > 1)
        yield Answer("mutant", label, entry.solution, text.replace(written, after), task)


def harmless(entry: Entry) -> dict[str, dict[str, str]]:
    """By task, the mutants that the author has read and found to be right answers, and why."""
    path = entry.solution.parent / "harmless" / f"{entry.solution.stem}.toml"
    return tomllib.loads(read_text(path)) if path.exists() else {}


def _variants(node: ast.AST) -> Iterator[ast.AST]:
    """The node with exactly one change, in itself or anywhere below it."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # a docstring
        return
    yield from _changes(node)
    for field, value in ast.iter_fields(node):
        if field in ("annotation", "returns", "decorator_list"):
            continue
        if isinstance(value, ast.AST):
            yield from (_with(node, field, each) for each in _variants(value))
        for index, item in enumerate(value if isinstance(value, list) else []):
            for each in _variants(item) if isinstance(item, ast.AST) else ():
                yield _with(node, field, [*value[:index], each, *value[index + 1 :]])


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op):
            if type(op) in _OTHER_OPERATOR:
                yield _with(node, "op", _OTHER_OPERATOR[type(op)]())
        case ast.UnaryOp(op=ast.USub() | ast.Not() | ast.Invert()):
            yield node.operand
        case ast.Compare(ops=ops):
            for index, comparison in enumerate(ops):
                for other in _OTHER_COMPARISONS.get(type(comparison), []):
                    yield _with(node, "ops", [*ops[:index], other(), *ops[index + 1 :]])
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(number)):
            yield ast.Constant(number + 1)
        case ast.Constant(value=float(real)):
            yield ast.Constant(2 * real or 1.0)
    if isinstance(node, _DROPPED):
        yield ast.Pass()


def _with(node: ast.AST, field: str, value: object) -> ast.AST:
    changed = copy(node)
    setattr(changed, field, value)
    return changed
