"""Points an agent's own installs at the worker's package indexes, without their logins."""

import re
from pathlib import Path

from fleet.project.indexes import index_settings

_MAY_HOLD_A_LOGIN = re.compile(r"token|passw|passphrase|auth|secret|://[^/\s]*@", re.IGNORECASE)


def give_index_settings(home: Path) -> dict[str, str]:
    """Write the files into a fresh `home`, and return the variables."""
    settings = index_settings()
    for name, text in settings.files.items():
        if not _MAY_HOLD_A_LOGIN.search(text):
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text, encoding="utf-8")
    stated = settings.variables.items()
    return {name: text for name, text in stated if not _MAY_HOLD_A_LOGIN.search(f"{name}={text}")}
