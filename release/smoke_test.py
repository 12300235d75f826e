"""Run the README's examples with the installed pyela, in an empty directory."""

import contextlib
import importlib.metadata
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pyela

ROOT = Path(__file__).resolve().parents[1]
# These replace the README's studies, which take minutes.
SMALL_STUDY = [
    "pyela study quick --set 'instances.n=[10]' --set 'instances.k=[2, 6]' --out small --quiet",
    "pyela report small",
]
ENGINE_SCRIPT = """
import pyela
problem = pyela.RMNK.generate(rho=-0.2, m=3, n=12, k=2, rng=1)
print(pyela.features(problem, pyela.Enumeration(), rng=1, n_jobs=2).to_json())
"""
# This estimator runs on the OpenMP runtime that scikit-learn bundles.
SKLEARN_SCRIPT = """
from sklearn.ensemble import HistGradientBoostingRegressor
HistGradientBoostingRegressor(max_iter=5).fit([[i] for i in range(500)], range(500))
"""


def read_readme_blocks(language: str) -> str:
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M))


def run_python(code: str) -> list[str]:
    return subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()


def main() -> None:
    assert not Path(pyela.__file__).is_relative_to(ROOT), "this is the checkout, not an install"
    assert pyela.__version__ == importlib.metadata.version("pyela")
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    os.environ["OMP_NUM_THREADS"] = "2"
    commands = re.findall(r"^pyela (?!study).*", read_readme_blocks("sh"), re.M)
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        assert commands and run_python(read_readme_blocks("python"))
        for command in commands + SMALL_STUDY:
            subprocess.run(command, shell=True, stdout=subprocess.DEVNULL, check=True)
        assert "image/svg+xml" in Path("small", "report", "index.html").read_text(encoding="utf-8")
        outputs = run_python(ENGINE_SCRIPT + SKLEARN_SCRIPT + ENGINE_SCRIPT) + run_python(
            SKLEARN_SCRIPT + ENGINE_SCRIPT + SKLEARN_SCRIPT
        )
        assert outputs == [outputs[0]] * 3
    print(f"pyela {pyela.__version__} works in {sys.prefix}")


if __name__ == "__main__":
    main()
