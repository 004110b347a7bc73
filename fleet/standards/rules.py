"""What a contract's `house_standards` block asks for, in words for agents and for the report."""

from collections.abc import Iterable

from fleet.domain.contract import Contract
from fleet.domain.document import Json
from fleet.shell.commands import invocations

ROLE_KEYS = ("linter", "formatter", "type_checker")
LIST_KEYS = ("code_quality_tools", "test_tools", "tools")

_SPELLINGS = {
    "python": "python3",
    "javascript": "js node nodejs",
    "typescript": "ts node nodejs",
    "go": "golang",
    "csharp": "c# dotnet .net",
    "cpp": "c++",
    **dict.fromkeys(("c", "dart", "elixir", "haskell", "java", "kotlin", "php"), ""),
    **dict.fromkeys(("clojure", "erlang", "perl", "ruby", "rust", "scala", "swift", "zig"), ""),
}


def languages(tags: Iterable[str]) -> set[str]:
    """The languages that tags name. `nodejs` names both JavaScript and TypeScript."""
    lowered = {tag.strip().lower() for tag in tags}
    return {name for name, others in _SPELLINGS.items() if lowered & {name, *others.split()}}


def spellings(language: str) -> set[str]:
    """The tags that would name `language`."""
    return {tag for name in languages([language]) for tag in (name, *_SPELLINGS[name].split())}


def template_languages(template: Json) -> set[str]:
    stated = template.get("language")
    named = languages([stated]) or {stated.lower()} if stated else set()
    return languages(template.get("tags", [])) | named


def speaks(language: str, named: set[str]) -> bool:
    return bool(named & (languages([language]) or {language.lower()}))


def tool_name(convention: str) -> str:
    """`ruff`, for a convention given as `ruff`, `ruff format` or `uv run ruff check .`."""
    names = [name for name, _ in invocations(convention)]
    return names[-1] if names else convention


def convention_tools(conventions: Json) -> list[str]:
    stated = [conventions[key] for key in ROLE_KEYS if conventions.get(key)]
    stated += [tool for key in LIST_KEYS for tool in conventions.get(key, [])]
    return list(dict.fromkeys(map(tool_name, stated)))


def sources(contract: Contract, kind: str) -> list[Json]:
    return [source for source in _block(contract).get("sources", []) if source.get("kind") == kind]


def waived(contract: Contract) -> dict[str, str]:
    """The reason for each rule whose waiver carries the hash of the standard in force."""
    rules = {
        (source["entity_ref"], source["content_hash"]) for source in sources(contract, "template")
    }
    for source in sources(contract, "conventions"):
        rules |= {
            (tool, source["content_hash"]) for tool in convention_tools(source["conventions"])
        }
    return {
        deviation["rule"]: deviation["waiver"]["reason"]
        for deviation in _block(contract).get("deviations", [])
        if (deviation["rule"], deviation["waiver"]["content_hash"]) in rules
    }


def pages(contract: Contract) -> list[Json]:
    """Every TechDocs page that was read, as `{ref, title, content_hash}`."""
    listed = (
        page
        for source in _block(contract).get("sources", [])
        for page in source.get("techdocs", [])
    )
    return list({page["ref"]: page for page in listed}.values())


def standards_summary(contract: Contract) -> str:
    """A few lines for an agent's prompt, or nothing."""
    excused = waived(contract)
    lines = []
    for source in sources(contract, "conventions"):
        lines += _convention_lines(source["conventions"], excused)
    for source in sources(contract, "component"):
        facts = [f"{key} {source[field]}" for key, field in _FACTS if source.get(field)]
        facts += [f"tags {', '.join(source['tags'])}"] if source.get("tags") else []
        lines.append(f"In the catalog this is {source['entity_ref']}: {'; '.join(facts)}.")
    for source in [s for s in sources(contract, "template") if s["entity_ref"] not in excused][:5]:
        title = f", {source['title']}" if source.get("title") else ""
        lines.append(f"Golden path: {source['entity_ref']}{title} ({', '.join(source['tags'])}).")
    if titles := [page["title"] for page in pages(contract)]:
        more = f" and {len(titles) - 8} more" if len(titles) > 8 else ""
        lines.append(f"TechDocs pages to follow: {', '.join(titles[:8])}{more}.")
    if excused:
        lines.append(f"Waived by the brief: {', '.join(excused)}.")
    return "\n".join(f"- {' '.join(line.split())[:400]}" for line in lines)


def standards_notes(contract: Contract) -> list[str]:
    """What a reader of the report should know: a degraded retrieval, a choice, each waiver."""
    notes = []
    if error := _block(contract).get("error"):
        notes.append(f"House standards may be incomplete: {error}")
    for source in sources(contract, "component"):
        if others := source.get("other_matches"):
            notes.append(
                f"Several Backstage components match: {source['entity_ref']} was used, not "
                f"{', '.join(others)}. A catalog-info.yaml beside the brief chooses."
            )
    return notes + [f"The brief waives {rule}: {why}" for rule, why in waived(contract).items()]


_FACTS = (("type", "spec_type"), ("lifecycle", "lifecycle"), ("owner", "owner"))


def _block(contract: Contract) -> Json:
    block: Json = contract.epic_context.get("house_standards", {})
    return block


def _convention_lines(conventions: Json, excused: dict[str, str]) -> list[str]:
    roles = [(key.replace("_", " "), conventions.get(key)) for key in ROLE_KEYS]
    named = {tool for _, tool in roles}
    roles += [("also", t) for t in conventions.get("code_quality_tools", []) if t not in named]
    lines = []
    if checks := [f"{role} {tool}" for role, tool in roles if tool and tool not in excused]:
        lines.append(
            f"Your change must pass: {', '.join(checks)}. They run with the base branch's "
            "configuration, and blanket suppression comments are refused."
        )
    if tools := [tool for tool in conventions.get("test_tools", []) if tool not in excused]:
        lines.append(f"Tests run with {', '.join(tools)}.")
    if layout := conventions.get("test_layout"):
        lines.append(f"Test layout: {layout}")
    return lines
