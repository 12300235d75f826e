"""An external program as a problem."""

import os

from pyela._core import InputError
from pyela.problems.black_box import BlackBox
from pyela.problems.function_adapters import UserFunction
from pyela.problems.output_schema import BoundsLike, Objectives, OutputLimits
from pyela.spaces import Space
lazy from pyela.problems.command_function import TIME_NAMES, CommandFunction
lazy from pyela.problems.command_template import CommandLike, CommandTemplate
lazy from pyela.problems.space_file import read_space_file


class Command(BlackBox):
    """The problem of optimising a program's arguments. It is a ``BlackBox`` that runs the program.

    The program prints its outputs as a JSON object, as ``name=value`` or ``name: value`` pairs, or
    as a last line of numbers. The outputs ``wall_seconds``, ``cpu_seconds`` and ``output_bytes``
    are measured instead. A non-zero exit status or unreadable output is a failed evaluation.

    Parameters
    ----------
    command : str or sequence of str
        The program and its arguments, with ``{name}`` for each variable, or ``{solution}`` for all
        of them. A string is split at spaces outside quotes. No shell is involved.
    space : Space or path
        The solutions, or a space file, which also has the objectives and ``output_limits``.
    maximise, minimise : str or sequence of str, optional
        The names of the objectives to maximise and to minimise.
    bounds : sequence of (float, float) or mapping, optional
        Each objective's (minimum, maximum), as for ``BlackBox``.
    constraints : callable, optional
        Maps a solution to numbers that are at most 0 if it is feasible, as for ``BlackBox``. The
        program is not run for other solutions.
    output_limits : mapping of str to (float or None, float or None), optional
        The feasible (minimum, maximum) of objectives, or of further outputs.

    Examples
    --------
    >>> import pyela
    >>> space = pyela.Integers({"level": range(1, 10)})
    >>> problem = pyela.Command("echo size={level}00", space, minimise=["size", "output_bytes"])
    >>> problem.evaluate({"level": 4})
    array([400.,   9.])
    """

    def __init__(
        self,
        command: CommandLike,
        space: Space | str | os.PathLike[str],
        maximise: Objectives = (),
        *,
        minimise: Objectives = (),
        bounds: BoundsLike | None = None,
        constraints: UserFunction | None = None,
        output_limits: OutputLimits | None = None,
    ) -> None:
        if isinstance(space, str | os.PathLike):
            if any(each not in (None, ()) for each in (maximise, minimise, output_limits)):
                raise InputError(
                    f"{os.fspath(space)} defines the objectives; omit maximise, minimise and "
                    "output_limits"
                )
            space_file = read_space_file(space)
            space, output_limits = space_file.space, space_file.output_limits
            maximise, minimise = space_file.maximise, space_file.minimise
        # The function needs the validated space and outputs, so it replaces a placeholder.
        super().__init__(
            id,
            space,
            maximise,
            minimise=minimise,
            bounds=bounds,
            constraints=constraints,
            output_limits=output_limits,
        )
        self.f = CommandFunction(CommandTemplate(command, space), self._schema)

    @property
    def is_timed(self) -> bool:
        """Whether an output is a measured time, so that the problem is noisy."""
        return any(name in TIME_NAMES for name in self.output_names)
