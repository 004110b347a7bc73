"""Changed files parse, by the project's own interpreter, unless they did not on the base."""

from pathlib import PurePosixPath

from fleet.domain.evidence import Concern, Finding, LaneResult
from fleet.domain.excerpt import first_few
from fleet.git.change.model import refusal
from fleet.git.folder import Folder
from fleet.project.project import Project
from fleet.project.runners import syntax_checks
from fleet.project.runners.base import SyntaxCheck
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Code, Gate, Phase, result
from fleet.tfactory.installation import Installation


def run(context: Context) -> LaneResult:
    project, files = context.head.pristine("the syntax check"), context.own_files
    base = context.base if context.has_base else None
    ran: list[str] = []
    objections: list[Finding | Concern] = []
    for parser in syntax_checks(Folder(project.checkout)):
        paths = [path for path in files if path.endswith(parser.suffixes)]
        if not paths:
            continue
        errors = project.syntax_errors(parser, paths)
        if errors is None:
            detail = f"`{parser.argv[0]}` failed, so nothing parsed {first_few(paths, 10)}."
            objections += [
                Concern(code="syntax_not_checked", subject=parser.language, detail=detail)
            ]
            continue
        ran.append(f"{parser.language} syntax")
        objections += [
            refusal("syntax_error", path, f"valid {parser.language}", error)
            for path, error in errors.items()
            if not _broken_before(project, parser, files[path], base)
        ]
    return result(objections, ran=ran)


def _broken_before(
    project: Project, parser: SyntaxCheck, path: str | None, base: Installation | None
) -> bool:
    if base is None or path is None:
        return False
    copy = project.executor.folder("base-source") / PurePosixPath(path).name
    copy.write_text(project.checkout.read(path, base.commit) or "", encoding="utf-8")
    return bool(project.syntax_errors(parser, [str(copy)], readable=[copy.parent]))


GATE = Gate(
    "syntax",
    Phase.LINT,
    run,
    (
        Code.firm("syntax_error", "a Python or JavaScript file does not parse"),
        Code("syntax_not_checked", "review", "the interpreter that would parse them does not run"),
    ),
    needs_base=False,
)
