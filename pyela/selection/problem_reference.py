"""A problem that a user's Python file defines, named as "model.py:problem"."""

import re
from pathlib import Path
lazy import traceback

from pyela._core import InputError
from pyela.problems import Problem, to_problem
lazy from pyela.problems.pymoo_adapter import is_pymoo_problem
lazy from pyela.study.design.function_loader import load_namespace


def is_problem_reference(argument: str) -> bool:
    """Return whether a command's ``argument`` names a Python file, with or without ":name"."""
    return re.fullmatch(r".+\.py(:\w*)?", argument) is not None


def load_problem_reference(reference: str) -> Problem:
    """Run the file of "model.py:problem", and return that variable."""
    path, _, name = reference.rpartition(".py")
    if not (name := name.removeprefix(":")):
        raise InputError(f"name the problem's variable, as in {path}.py:problem")
    if not Path(f"{path}.py").is_file():
        raise InputError(f"cannot load {path}.py: no such file")
    try:
        names = load_namespace(reference, Path.cwd())
    except InputError as error:
        raise InputError(f"{error}{format_location(error.__cause__ or error, reference)}") from None
    problems = [
        key for key, value in names.items() if isinstance(value, Problem) or is_pymoo_problem(value)
    ]
    if name not in problems:
        hint = f"it has {', '.join(problems)}" if problems else "assign a pyela.BlackBox to it"
        if callable(names.get(name)) and not problems:
            hint = f"add one, as in problem = pyela.BlackBox({name}, space, minimise=[...])"
        raise InputError(f"{path}.py has no problem named {name!r}; {hint}")
    return to_problem(names[name])


def format_location(error: BaseException, reference: str) -> str:
    """Return " (model.py, line 7)": the last line of the file of ``reference`` in a traceback.

    That is also found if ``error`` was raised in a worker. Without one, the result is empty.
    """
    path = reference.rpartition(":")[0]
    frames = traceback.walk_tb(error.__traceback__)
    locations = [(frame.f_code.co_filename, line) for frame, line in frames]
    locations += re.findall(r'File "(.+)", line (\d+)', "".join(getattr(error, "__notes__", [])))
    lines = [line for filename, line in locations if filename == str(Path(path).resolve())]
    return f" ({path}, line {lines[-1]})" if lines else ""


def get_default_log_path(reference: str) -> Path:
    """Return "model.problem.log.csv", in the current directory, for "path/model.py:problem"."""
    path, _, name = reference.rpartition(":")
    return Path(f"{Path(path).stem}.{name}.log.csv")
