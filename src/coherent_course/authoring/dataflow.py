"""Which names the statements of an exercise's code read and write."""

import ast
from collections.abc import Callable


def reads(node: ast.AST) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)} - _own_names(node)


def _own_names(node: ast.AST) -> set[str]:
    """Names that mean something only inside a comprehension or function within the node."""
    names = {inner.arg for inner in ast.walk(node) if isinstance(inner, ast.arg)}
    for inner in ast.walk(node):
        if isinstance(inner, ast.comprehension):
            names |= reads(inner.target) - reads(inner.iter)
    return names


def writes(statement: ast.stmt) -> set[str]:
    """The names that a statement binds, or changes in place."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    names = set()
    for node in ast.walk(statement):
        match node:
            case ast.Name(ctx=ast.Store()):
                names.add(node.id)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
            case (
                ast.Subscript(value=changed, ctx=ast.Store())
                | ast.Attribute(value=changed, ctx=ast.Store())
                | ast.Expr(value=ast.Call(func=ast.Attribute(value=changed)))
            ):
                names.add(ast.unparse(changed).partition("[")[0].partition(".")[0])
    return names - _own_names(statement)


def derived(body: list[ast.stmt], sources: set[str]) -> set[str]:
    """The sources, and every name that is computed from them."""
    names = set(sources)
    for statement in body:
        if reads(statement) & names:
            names |= writes(statement)
    return names


def without(code: str, is_unwanted: Callable[[ast.stmt], bool]) -> str:
    """The code less some of its statements. The others keep their comments and layout."""
    lines = code.split("\n")
    for statement in filter(is_unwanted, reversed(ast.parse(code).body)):
        del lines[statement.lineno - 1 : statement.end_lineno]
    return "\n".join(lines).strip()


def is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)
