"""Build the sdist and a repaired wheel into dist/, and test each installation method."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DIST = ROOT / "dist"


def run_command(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def build_distributions(temporary_directory: Path) -> dict[str, str]:
    """Return pip's argument for each installation method. The wheel is built from the sdist."""
    shutil.rmtree(DIST, ignore_errors=True)
    run_command(sys.executable, "-m", "build", "--outdir", temporary_directory, ROOT)
    run_command("auditwheel", "repair", "--wheel-dir", DIST, *temporary_directory.glob("*.whl"))
    (sdist,), (wheel,) = temporary_directory.glob("*.tar.gz"), DIST.glob("*.whl")
    check_wheel_files(wheel)
    return {
        "wheel": str(wheel),
        "sdist": str(shutil.copy(sdist, DIST)),
        "git": f"git+{ROOT.as_uri()}",
    }


def check_wheel_files(wheel: Path) -> None:
    """Check that the wheel holds exactly the package's tracked files, and the extension."""
    listing = ["git", "ls-files", "pyela", "analysis"]
    tracked = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    expected = {f"pyela/{name.removeprefix('pyela/')}" for name in tracked}
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if not name.endswith(("/", ".so"))]
    if mismatches := expected ^ {name for name in names if name.startswith("pyela/")}:
        sys.exit(
            f"error: only one of the wheel and the repository has {', '.join(sorted(mismatches))}"
        )


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        for method, source in build_distributions(Path(temporary_directory)).items():
            print(f"Installing {source}", flush=True)
            venv.create(Path(temporary_directory, method), with_pip=True)
            python = Path(temporary_directory, method, "bin", "python")
            run_command(python, "-m", "pip", "install", "--quiet", "--no-compile", source)
            run_command(python, ROOT / "release" / "smoke_test.py")


if __name__ == "__main__":
    main()
