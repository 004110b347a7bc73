"""Small deliberate faults in given lines of a file, for finding out whether tests notice them."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from fleet.source.file import SourceFile
from fleet.source.nodes import ancestors, callee, field, is_remark, line, text, walk
from fleet.source.tokens import NUMBERS

# Tests rightly ignore logging, the wording of messages, timing and checks of the platform.
_REPORTING_CALL = re.compile(
    r"(.*\.)?_*(log|logger|logging|console|warnings|metrics|slog)\.\w+|fmt\.F?[pP]rint\w*"
    r"|(.*\.)?_*(print|debug|log|warn\w*|deprecat\w*|sleep|require|import|TypeVar|cast)",
    re.IGNORECASE,
)
_ERROR_CALL = re.compile(r".*(Error|Exception|Warning|Errorf)|errors\.\w+|panic")
_IGNORED_NAME = re.compile(
    r"(.*[._])?(msg|message|help|description|detail|reason|hint|title|stacklevel|timeout|error)"
    r"|__\w+__|version",
    re.IGNORECASE,
)
_IGNORED_FUNCTIONS = ("__repr__", "__rich_repr__", "inspect")
_PLATFORM = re.compile(r"TYPE_CHECKING|__name__ *==|version_info|\.platform\b|require\.main")

_OPERATIONS = (
    *("comparison_operator", "boolean_operator", "binary_operator", "augmented_assignment"),
    *("binary_expression", "augmented_assignment_expression", "update_expression"),
    *("assignment_statement", "inc_statement", "dec_statement"),
)
_STRINGS = ("string", "template_string", "interpreted_string_literal")
_BRANCHES = ("if_statement", "elif_clause", "ternary_expression")
_NAMED_VALUES = ("keyword_argument", "pair", "assignment", "variable_declarator")
_FLIPPED = {"True": "False", "False": "True", "true": "false", "false": "true"}
_SHOWN_CHARS = 60

# The order in which one line's mutants are tried: changed logic says most about a test.
_LOGIC, _NUMBER, _STATEMENT, _STRING, _RESULT = range(5)


@dataclass(frozen=True, order=True)
class Mutant:
    path: str
    line: int
    rank: int
    start: int
    end: int
    replacement: str
    description: str
    """Completes the sentence "No test notices if ..."."""

    @property
    def is_literal(self) -> bool:
        return self.rank in (_NUMBER, _STRING)

    def applied_to(self, source: bytes) -> bytes:
        return source[: self.start] + self.replacement.encode() + source[self.end :]


def mutants_of(file: SourceFile, lines: Collection[int]) -> list[Mutant]:
    """The mutants that begin on these lines, by line and then the most telling first."""

    def is_skipped(node: Node) -> bool:
        return node.is_error or _is_not_worth_testing(file, node)

    nodes = (node for node in walk(file.root, is_skipped) if line(node) in lines)
    return sorted(mutant for node in nodes for mutant in _mutants(file, node))


def _mutants(file: SourceFile, node: Node) -> Iterator[Mutant]:
    language, written, parent = file.language, text(node), node.parent

    def mutant(rank: int, target: Node, new: str, description: str = "") -> Mutant:
        description = description or f"`{_short(text(target))}` becomes `{_short(new)}`"
        span = target.start_byte, target.end_byte
        return Mutant(file.path, line(node), rank, *span, new, description)

    if parent is None:
        return
    if not node.is_named:
        new = language.operators.get(node.type)
        if new and parent.type in _OPERATIONS and not _builds_text(parent, node.type):
            where = f"`{written}` becomes `{new}` in `{_short(text(parent))}`"
            yield mutant(_LOGIC, node, new, where)
    elif node.type in ("true", "false"):
        yield mutant(_NUMBER, node, _FLIPPED[written])
    elif node.type in NUMBERS and re.fullmatch(r"(0|[1-9]\d{0,14})(\.\d+)?", written):
        whole, point, fraction = written.partition(".")
        yield mutant(_NUMBER, node, f"{int(whole) + 1}{point}{fraction}")
    elif node.type in _STRINGS and _is_in_function(file, node):
        quote = text(node.children[-1])
        yield mutant(_STRING, node, f"{written.removesuffix(quote)}XX{quote}")
    elif node.type in _BRANCHES and (condition := _plain_condition(node)):
        yield mutant(_LOGIC, condition, language.negation.format(text(condition)))
    elif _has_effect(node) and _is_in_function(file, node):
        removed = f"`{_short(written)}` is removed"
        yield mutant(_STATEMENT, node, language.empty_statement, removed)
    elif node.type == "return_statement" and language.no_value and node.named_children:
        value = node.named_children[0]
        if value.type not in ("none", "null", "undefined", "true", "false", "comment"):
            yield mutant(_RESULT, value, language.no_value)


def _is_not_worth_testing(file: SourceFile, node: Node) -> bool:
    if node.type in file.language.never_mutated or is_remark(node) or _only_reports(node):
        return True
    if node.type in file.language.functions:
        return text(field(node, "name")) in _IGNORED_FUNCTIONS
    if node.type in _NAMED_VALUES:
        name = text(field(node, "name", "key", "left")).strip("\"'")
        return _IGNORED_NAME.fullmatch(name) is not None
    if node.type == "if_statement":
        return _PLATFORM.search(text(field(node, "condition"))) is not None
    is_raised = node.parent is not None and node.parent.type in (
        "raise_statement",
        "throw_statement",
    )
    return is_raised or _ERROR_CALL.fullmatch(callee(node)) is not None


def _only_reports(node: Node) -> bool:
    """A logging call, or a statement or branch that holds nothing else."""
    if node.type == "if_statement" and not field(node, "alternative"):
        return _only_reports(field(node, "consequence") or node.children[0])
    if node.type in ("expression_statement", "block", "statement_block", "statement_list"):
        parts = [each for each in node.named_children if not is_remark(each)]
        return bool(parts) and all(map(_only_reports, parts))
    return _REPORTING_CALL.fullmatch(callee(node)) is not None


def _builds_text(operation: Node, operator: str) -> bool:
    """Arithmetic on a string only crashes, which even a test with no assertion would notice."""
    if operator not in ("+", "+=", "%", "*", "/"):
        return False
    operands = walk(
        operation, lambda each: each.type in ("argument_list", "arguments", "subscript")
    )
    return any(each.type in _STRINGS for each in operands)


def _plain_condition(branch: Node) -> Node | None:
    """The condition, unless it is a comparison, whose operator is mutated instead."""
    condition = field(branch, "condition")
    if condition and condition.type == "parenthesized_expression":
        condition = condition.named_children[0]
    return None if condition is None or condition.type in _OPERATIONS else condition


def _has_effect(statement: Node) -> bool:
    """A call, a raise or an assignment to a field: what can be removed with no name left unset."""
    if statement.type != "expression_statement":
        return statement.type in ("raise_statement", "throw_statement")
    expression = statement.children[0]
    if expression.type in ("assignment", "assignment_expression"):
        return not text(field(expression, "left")).isidentifier() and "=" in text(expression)
    is_awaited = expression.type in ("await", "await_expression")
    return is_awaited or callee(expression) not in ("", "super")


def _is_in_function(file: SourceFile, node: Node) -> bool:
    return any(each.type in file.language.functions for each in ancestors(node))


def _short(code: str) -> str:
    plain = " ".join(code.split())
    return plain if len(plain) <= _SHOWN_CHARS else f"{plain[: _SHOWN_CHARS - 1]}…"
