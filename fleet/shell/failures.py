"""Makes a shell script fail when any of its steps does, and finds scripts that hide a failure.

`set -e` would not do. It misses `! grep ...` and `a && b`, and it ends correct scripts such as
`tool --bad; test $? = 2`.
"""

import re
from collections.abc import Iterator
from itertools import zip_longest

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from fleet.shell.commands import command_kind

_NEVER_FAIL = {"true", ":", "echo", "printf"}
_PASS_THROUGH = {"tee", "cat", "head", "tail", "sort", "uniq", "cut", "tr", "wc"}
_HOUSEKEEPING = {
    *("rm", "rmdir", "mkdir", "unlink", "kill", "pkill", "wait", "sleep", "trap", "set", "read"),
    *("source", ".", "let"),
}
_JUMPS = {"exit", "return", "break", "continue", "false"}
_NO_COMMAND = (
    *("variable_assignment", "variable_assignments", "declaration_command", "unset_command"),
    "function_definition",
)
_BLOCKS = ("program", "do_group", "subshell", "compound_statement", "else_clause")
_LOOPS = ("for_statement", "c_style_for_statement", "while_statement")
_READS_STATUS = re.compile(rb"\$\{?\?|PIPESTATUS")
_OWN_HANDLING = re.compile(r"\bset\s+(\+\w*e|\+o\s+errexit)")
_FAILED_ASSERTION = re.compile(r"^(E +)?AssertionError\b", re.MULTILINE)
_FAILED_TEST = re.compile(
    r"^[= ]*[1-9]\d* failed\b.* in \d|^FAILED \(|^[#ℹ] fail [1-9]|^ *--- FAIL: "  # noqa: RUF001
    r"|^ *Tests:? +[1-9]\d* failed|^ *[1-9]\d* failing$",
    re.MULTILINE,
)
_EXPECTS_FAILURE = re.compile(r"\$\{?\?|PIPESTATUS|(^|[\s;(])! |&& *\{?[^\n|]*exit [1-9]")


def stopping_at_failure(script: str) -> str:
    """The script, changed to exit at the first step that fails with nothing examining that."""
    root = _parse(script)
    if root.has_error or _OWN_HANDLING.search(script):
        return script
    data = script.encode(errors="surrogateescape")
    insertions = []
    for step in _unexamined(root, data):
        message = f"echo 'The step on line {step.start_point.row + 1} failed.' >&2"
        guard = f"\n}} || {{ set -- $?; {message}; exit $1; }}"
        insertions += [(step.start_byte, b"{ "), (step.end_byte, guard.encode())]
    for position, addition in sorted(insertions, reverse=True):
        data = data[:position] + addition + data[position:]
    return data.decode(errors="surrogateescape")


def hides_failure(script: str) -> bool:
    """Whether its last real step always succeeds, as `test | tail` and `test || true` do."""
    root = _parse(script)
    steps = [step for step in _steps(root) if _does_work(step)]
    if (
        root.has_error
        or not steps
        or _READS_STATUS.search((root.text or b"")[steps[-1].end_byte :])
    ):
        return False
    return not _can_fail(steps[-1], "pipefail" in script)


def shows_failure(script: str, output: str) -> bool:
    """Whether a script that exited 0 printed a failure that it does not look for.

    This sees what reading the script cannot: a status lost in a function or a nested shell.
    """
    starts_runner = command_kind(script) == "test"
    failed = _FAILED_ASSERTION.search(output) or (starts_runner and _FAILED_TEST.search(output))
    return bool(failed) and not _EXPECTS_FAILURE.search(script)


def _parse(script: str) -> Node:
    parser = Parser(Language(tree_sitter_bash.language()))
    return parser.parse(script.encode(errors="surrogateescape")).root_node


def _steps(block: Node) -> list[Node]:
    return [each for each in block.named_children if each.type != "comment"]


def _unexamined(block: Node, script: bytes) -> Iterator[Node]:
    """The steps whose failure would be lost. That of a script's last step is its exit status."""
    steps = _steps(block)
    for step, following in zip_longest(steps, steps[1:]):
        in_background = step.next_sibling is not None and step.next_sibling.type == "&"
        if in_background or (following and _READS_STATUS.search(following.text or b"")):
            continue
        if step.type in _LOOPS:
            yield from _unexamined(step.child_by_field_name("body") or step, script)
            continue
        if step.type in _BLOCKS:
            yield from _unexamined(step, script)
        is_last = following is None and block.type != "do_group"
        if not (is_last or _is_conditional(step) or _output_is_read(step, script)):
            yield from filter(_does_work, [step])


def _program(node: Node) -> str:
    if node.type == "redirected_statement" and (body := node.child_by_field_name("body")):
        return _program(body)
    name = node.child_by_field_name("name") if node.type == "command" else None
    return (name.text or b"").decode(errors="replace") if name else ""


def _does_work(node: Node) -> bool:
    """Whether it holds more than output, assignments and tidying up."""
    if node.type in _NO_COMMAND or (node.text or b"").startswith(b"(("):
        return False
    if node.type == "command":
        return _program(node) not in _NEVER_FAIL | _HOUSEKEEPING and not _is_exit_0(node)
    return node.type == "test_command" or any(map(_does_work, node.named_children))


def _is_exit_0(node: Node) -> bool:
    return (node.text or b"").split() == [b"exit", b"0"]


def _is_conditional(step: Node) -> bool:
    """In `grep -q bad log && exit 1` and `test -f x && rm x`, the first part may fail."""
    if step.type == "redirected_statement":
        step = step.named_children[0]
    if step.type != "list" or step.children[1].type != "&&":
        return False
    last = step.named_children[-1]
    last = _steps(last)[-1] if last.type in _BLOCKS and _steps(last) else last
    return last.type in _NO_COMMAND or _program(last) in _JUMPS | _HOUSEKEEPING


def _output_is_read(step: Node, script: bytes) -> bool:
    """A step may be meant to fail if a later one reads the errors that it wrote to a file."""
    redirects = [each for each in step.children if each.type == "file_redirect"]
    if not any((each.text or b"").startswith((b"2>", b"&>")) for each in redirects):
        return False
    files = (each.named_children[-1] for each in redirects)
    names = (file.text or b"" for file in files if file.type != "number")
    later = script[step.end_byte :].splitlines()
    readers = [line for line in later if re.search(rb"\b(grep|test|diff|cmp|jq)\b|\[ ", line)]
    return any(name != b"/dev/null" and name in line for name in names for line in readers)


def _can_fail(node: Node, pipefail: bool) -> bool:
    parts = _steps(node)
    if node.type == "command":
        return _program(node) not in _NEVER_FAIL and not _is_exit_0(node)
    if node.type == "pipeline":
        return pipefail or _program(parts[-1]) not in _PASS_THROUGH | _NEVER_FAIL
    if node.type == "list":
        deciding = parts[-1:] if node.children[1].type == "||" else parts
        if node.children[1].type == "&&" and _program(parts[0]) == "cd":
            deciding = parts[-1:]
        exits = node.children[1].type == "||" and re.search(rb"\bexit +[1-9]", parts[0].text or b"")
        return bool(exits) or any(_can_fail(part, pipefail) for part in deciding)
    if node.type == "redirected_statement" and b"<<" not in (node.text or b""):
        return _can_fail(parts[0], pipefail)
    if node.type == "if_statement":
        conditions = node.children_by_field_name("condition")
        return any(_can_fail(part, pipefail) for part in parts if part not in conditions)
    return node.type not in _BLOCKS or any(_can_fail(part, pipefail) for part in parts)
