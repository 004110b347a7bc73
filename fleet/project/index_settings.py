"""What the worker's account tells package managers about private indexes. Only installs see it."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

_URL = re.compile(r"https?://[^\s\"'<>,|\\]+")
_SECRET = re.compile(
    r"(?:token|password|_auth|authident|passphrase)\"?\s*[=:> ]\s*[\"']?([^\s\"'<$][^\s\"'<]*)"
    r"|://[^/\s:@]*:([^/\s@]+)@|://([^/\s:@]{20,})@",
    re.IGNORECASE,
)
_NAMED_FILE = re.compile(r"(?:ca|cert|key|links)\w*\"?\s*[=:]\s*\[?[\"']?(/[^\s\"']+)", re.I)


@dataclass
class IndexSettings:
    variables: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """Texts by their paths in HOME."""

    @property
    def _text(self) -> str:
        return "\n".join([*self.variables.values(), *self.files.values()])

    @property
    def urls(self) -> list[str]:
        return urls_in(self._text)

    @property
    def secrets(self) -> list[str]:
        found = (match[match.lastindex or 0] for match in _SECRET.finditer(self._text))
        tokens = (value for name, value in self.variables.items() if name.endswith("_TOKEN"))
        return [form for secret in (*found, *tokens) for form in (secret, unquote(secret))]

    @property
    def named_files(self) -> list[Path]:
        """The certificates and folders of packages that the files point to."""
        return [Path(name) for text in self.files.values() for name in _NAMED_FILE.findall(text)]

    def link_into(self, home: Path, store: Path) -> None:
        """Write the files to `store`. Their links in `home` lead nowhere unless it is mounted."""
        for name, text in self.files.items():
            for folder in (home, store):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (store / name).write_text(text, encoding="utf-8")
            (home / name).symlink_to(store / name)


def urls_in(text: str) -> list[str]:
    """Less those in comments and in XML's own declarations."""
    ignored = r"(?s:<!--.*?-->)|(?m:^[ \t]*[#;].*)|(?:xmlns|xsi:)[\w:]*=\"[^\"]*\""
    return _URL.findall(re.sub(ignored, "", text))


def worker_variables(names: str) -> dict[str, str]:
    """The worker's variables whose names match a pattern, in any letter case."""
    return {name: value for name, value in os.environ.items() if re.fullmatch(names, name, re.I)}


def worker_file(*places: str | Path | None) -> str:
    """The text of the first place that has a file. Relative ones start at the worker's HOME."""
    for path in (Path.home() / place for place in places if place):
        if os.access(path, os.R_OK) and path.is_file():
            return path.read_text(encoding="utf-8-sig", errors="replace")
    return ""


def configuration_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
