"""The clean environment of a command, and the installed tools that it may see."""

import functools
import os
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

SYSTEM = tuple(
    map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/nix/store", "/snap"))
)
_MANAGERS = {
    ".pyenv": "PYENV_ROOT",
    ".rbenv": "RBENV_ROOT",
    ".nodenv": "NODENV_ROOT",
    ".asdf": "ASDF_DATA_DIR",
    ".volta": "VOLTA_HOME",
    ".rustup": "RUSTUP_HOME",
    ".local/share/mise": "MISE_DATA_DIR",
}
_TOOL_HOMES = ("JAVA_HOME", "GOROOT", "ANDROID_HOME", "ANDROID_SDK_ROOT", "DOTNET_ROOT")
_TOOL_SETTINGS = ("PYENV_VERSION", "RUSTUP_TOOLCHAIN", "LD_LIBRARY_PATH", "TZ")
_INSTALLATION_MARKS = ("pyvenv.cfg", "conda-meta", "release", "go.env", "include", "boot", "Cellar")
_CERTIFICATES = re.compile(
    r"SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO"
    r"|PIP_CERT|CARGO_HTTP_CAINFO|NPM_CONFIG_CAFILE|(PIP|UV)_FIND_LINKS",
    re.IGNORECASE,
)
_NETWORK = re.compile(
    r"(HTTPS?|ALL|NO)_PROXY|(PIP|UV)_(EXTRA_)?INDEX_URL|UV_(DEFAULT_)?INDEX|(PIP|UV)_NO_INDEX"
    r"|UV_(NATIVE_TLS|SYSTEM_CERTS|OFFLINE|INSECURE_HOST|HTTP_TIMEOUT|PYTHON_INSTALL_MIRROR)"
    r"|PIP_(TRUSTED_HOST|DEFAULT_TIMEOUT)|NPM_CONFIG_REGISTRY|YARN_(NPM_)?REGISTRY(_SERVER)?"
    r"|COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS)|GO(PROXY|SUMDB|NOSUMDB|PRIVATE)",
    re.IGNORECASE,
)


def within(path: Path, folders: Iterable[Path]) -> bool:
    text = f"{path}/"
    return any(text.startswith(f"{folder}/") for folder in folders)


def search_path() -> list[str]:
    """The worker's PATH, less the fleet's own virtual environment."""
    own = Path(sys.prefix, "bin").resolve() if sys.prefix != sys.base_prefix else None
    entries = dict.fromkeys(map(Path, os.get_exec_path()))
    return [str(entry) for entry in entries if entry.is_absolute() and entry.resolve() != own]


def provide_tools(folder: Path) -> None:
    """Fill `folder` with links to the fleet's uv, and to its Python if PATH has none."""
    from uv import find_uv_bin

    folder.mkdir()
    (folder / "uv").symlink_to(find_uv_bin())
    path = os.pathsep.join(search_path())
    python = shutil.which("python3", path=path) or Path(sys.executable).resolve()
    for name in ("python", "python3"):
        if not shutil.which(name, path=path):
            (folder / name).symlink_to(python)


def base_variables(tools: Path) -> dict[str, str]:
    kept = (*_TOOL_HOMES, *_TOOL_SETTINGS)
    return {
        "PATH": os.pathsep.join([str(tools), *search_path()]),
        "LANG": "C.UTF-8",
        "TERM": "dumb",
        "CI": "true",
        "NO_COLOR": "1",
        "USER": os.environ.get("USER", "fleet"),
        "PYTHONUNBUFFERED": "1",
        "GIT_TERMINAL_PROMPT": "0",
        **{name: str(folder) for name, folder in _managers().items()},
        **{name: os.environ[name] for name in kept if name in os.environ},
    }


def network_variables() -> dict[str, str]:
    """Proxies, certificate authorities and package indexes."""
    return {
        name: value
        for name, value in os.environ.items()
        if _NETWORK.fullmatch(name) or _CERTIFICATES.fullmatch(name)
    }


def network_files() -> list[Path]:
    named = [value for name, value in os.environ.items() if _CERTIFICATES.fullmatch(name)]
    paths = [Path(word) for value in named for word in value.split() if word.startswith("/")]
    return outermost(path.resolve() for path in [*paths, Path("/etc/resolv.conf")])


def toolchains() -> list[Path]:
    """What the programs on PATH and the fleet's own Python need, beyond the system's folders."""
    homes = [Path(os.environ[name]) for name in _TOOL_HOMES if os.environ.get(name)]
    own = (Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parent.parent)
    roots = (*own, *homes, *_managers().values())
    return _toolchains(tuple(search_path()), roots, Path.home())


@functools.lru_cache(maxsize=4)
def _toolchains(path: tuple[str, ...], roots: tuple[Path, ...], home: Path) -> list[Path]:
    found = [*roots, *installation(Path(sys.executable))]
    for folder in map(Path, path):
        if not os.access(folder, os.R_OK) or not folder.is_dir() or within(folder, roots):
            continue
        found += _around(folder)
        if str(folder.resolve()) not in ("/usr/bin", "/usr/sbin", "/bin", "/sbin"):
            links = (entry for entry in folder.iterdir() if entry.is_symlink())
            found += [part for link in links for part in installation(link)]
    return outermost(part for part in found if not home.is_relative_to(part))


def installation(program: Path) -> list[Path]:
    """The files and folders that `program` needs: each link on the way, and what it belongs to."""
    found = []
    for _ in range(10):
        if "node_modules" in program.parts:
            found.append(Path(*program.parts[: program.parts.index("node_modules") + 1]))
        elif program.parent.name == "bin":
            found += _around(program.parent)
        else:
            found.append(program)
        if not program.is_symlink():
            break
        program = Path(os.path.normpath(program.parent.resolve() / program.readlink()))
    return [part for part in found if not Path.home().is_relative_to(part)]


def outermost(paths: Iterable[Path]) -> list[Path]:
    """Those of `paths` that exist, outside the system's folders and outside each other."""
    kept: list[Path] = []
    for path in sorted(set(paths)):
        if not within(path, (*SYSTEM, *kept)) and os.access(path, os.F_OK):
            kept.append(path)
    return kept


def _around(programs: Path) -> list[Path]:
    """A whole installation where `programs` is the bin of one. ~/.cargo and ~/.local are not."""
    prefix = programs.parent
    if programs.name != "bin" or within(programs, SYSTEM):
        return [programs]
    personal = prefix.name == ".local" or Path.home().is_relative_to(prefix)
    if personal or not any(os.access(prefix / mark, os.F_OK) for mark in _INSTALLATION_MARKS):
        return [programs, prefix / "lib", prefix / "libexec"]
    python = programs / "python"
    return [prefix, python.resolve().parent.parent] if python.is_symlink() else [prefix]


def _managers() -> dict[str, Path]:
    """Version managers find their versions through HOME, which commands do not share."""
    home = Path.home()
    places = {name: Path(os.environ.get(name) or home / at) for at, name in _MANAGERS.items()}
    return {name: place for name, place in places.items() if place.is_dir()}
