"""The cache directory, and the external commands that the suite runs."""
import os
import shutil
import subprocess
from pathlib import Path

# Outside the repository, because it holds other people's programs.
CACHE_DIRECTORY = Path(os.environ.get("PROFKIT_CONFORMANCE_DIR") or Path(
    os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "profkit-conformance")).resolve()
# HOME for perf and profkit: the user's ~/.debug and ~/.perfconfig are neither read nor written.
PRIVATE_HOME = {"HOME": str(CACHE_DIRECTORY / "home")}
COMMAND_TIMEOUT_SECONDS = 600


class MissingDependency(Exception):
    """A tool or an input is not installed. The case is skipped."""


class CommandError(Exception):
    """A command exited with a nonzero status or timed out. The case fails."""


def require_tool(*names: str) -> Path:
    """Returns the first of `names` that is on PATH."""
    for name in names:
        if path := shutil.which(name):
            return Path(path)
    raise MissingDependency(f"{' or '.join(names)} is not installed")


def require_path(path: str | Path, package: str) -> Path:
    if not Path(path).exists():
        raise MissingDependency(f"{path} does not exist; install {package}")
    return Path(path)


def run_command(tool: str | Path, *arguments: str | Path, directory: Path | None = None, stdin: str = "",
                variables: dict[str, str] | None = None, output_path: Path | None = None) -> str:
    """Returns standard output, or writes it to `output_path`. `variables` are added to the environment."""
    command = [str(require_tool(str(tool))), *map(str, arguments)]
    inherited = {name: value for name, value in os.environ.items()
                 if name not in ("DEBUGINFOD_URLS", "PERF_BUILDID_DIR", "PROFKIT_SYMBOLS")}
    try:
        process = subprocess.run(command, cwd=directory, input=stdin.encode(), capture_output=True,
                                 env=inherited | {"LC_ALL": "C"} | (variables or {}), timeout=COMMAND_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise CommandError(str(error)) from error
    if process.returncode:
        raise CommandError(f"{' '.join(command)[:300]} exited with status {process.returncode}: "
                           f"{process.stderr.decode(errors='replace')[-600:]}")
    if output_path:
        output_path.write_bytes(process.stdout)
        return ""
    return process.stdout.decode(errors="replace")
