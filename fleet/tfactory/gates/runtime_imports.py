"""The changed source loads with the runtime dependencies alone."""

from fleet.domain.evidence import Concern, LaneResult
from fleet.git.change.model import refusal
from fleet.project.runtime_imports import NotLoaded, missing_at_runtime
from fleet.source import parse
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Code, Gate, Phase, result


def run(context: Context) -> LaneResult | None:
    """A change that takes a runtime dependency away may break any file."""
    code = context.code
    paths = {
        edit.path: _deferred(edit.path, edit.after) - _deferred(edit.old_path, edit.before)
        for edit in code.source_edits
        if edit.new
    }
    if dropped := {name for names in code.dependencies.values() for name in names.dropped}:
        naming = code.files_naming({*dropped, *(name.replace("-", "_") for name in dropped)})
        paths = {path: set[str]() for path in naming} | paths
    if not paths:
        return None
    try:
        missing = missing_at_runtime(context.head.pristine("the imports"), paths)
        older = dict.fromkeys(missing.keys() & context.base.files, ())
        before = missing_at_runtime(context.base.pristine("the imports"), older) if older else {}
    except NotLoaded as cause:
        detail = f"The source could not be loaded with its runtime dependencies alone: {cause}"
        return result([Concern(code="imports_not_checked", detail=detail)])
    expected = "what the product imports is among its runtime dependencies"
    return result(
        refusal(
            "development_dependency",
            module,
            expected,
            f"{path} needs {module}, which only a development dependency brings",
        )
        for path, module in missing.items()
        if before.get(path) != module
    )


def _deferred(path: str, source: str) -> set[str]:
    """The packages that its functions import, which loading it does not show."""
    file = parse(path, source)
    names = file.language.deferred_imports(file.root) if file else ()
    return {name.partition(".")[0] for name in names}


GATE = Gate(
    "runtime imports",
    Phase.STRESS,
    run,
    (
        Code(
            "development_dependency",
            "refuse",
            "the product imports what only a development dependency brings",
            "an import needs a development dependency",
        ),
        Code("imports_not_checked", "review", "the run that shows this crashed or hung"),
    ),
)
