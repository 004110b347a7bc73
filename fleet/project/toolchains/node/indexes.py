"""The worker's settings for npm registries."""

import os
import re

from fleet.project.index_settings import IndexSettings, worker_file, worker_variables

PUBLIC_HOSTS = ("registry.npmjs.org", "registry.yarnpkg.com")
PROJECT_FILES = (".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml")

_VARIABLES = (
    r"NPM_CONFIG_(@[\w.-]+:)?REGISTRY|YARN_(NPM_)?REGISTRY(_SERVER)?|YARN_UNSAFE_HTTP_WHITELIST"
    r"|BUN_CONFIG_REGISTRY|COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS)"
)
_ABOUT_REGISTRIES = re.compile(
    r"^[ \t]*(?://.*|(?:(?:@[\w.-]+:)?registry|_auth\w*|always-auth|ca|cafile|strict-ssl"
    r"|(?:https-|no)?proxy)(?:\[\])?[ \t]*=.*)",
    re.MULTILINE,
)


def node_index_settings() -> IndexSettings:
    """The rest of an .npmrc, such as its `prefix`, describes the worker's own installation."""
    named = next(iter(worker_variables("NPM_CONFIG_USERCONFIG").values()), None)
    npmrc = "\n".join(_ABOUT_REGISTRIES.findall(worker_file(named, ".npmrc")))
    files = {name: worker_file(name) for name in (".yarnrc", ".yarnrc.yml", ".bunfig.toml")}
    variables = worker_variables(_VARIABLES)
    if registry := os.environ.get("NPM_CONFIG_REGISTRY") or os.environ.get("npm_config_registry"):  # noqa: SIM112
        npmrc += f"\nregistry={registry}"
    return IndexSettings(variables, files | {".npmrc": f"{npmrc}\n"})
