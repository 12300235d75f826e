"""The result of a study's dry run, and its text form."""

from dataclasses import dataclass, field


@dataclass
class Estimate:
    """The work that a study still needs. Printing it gives the report of ``--dry-run``.

    Attributes
    ----------
    instances : int
        The number of instances of the study.
    left_out : int
        The number of further instances that are excluded because their parameters are invalid.
    pending : int
        The number of instances with pending work.
    cores : int
        The number of cores that ``seconds`` assumes.
    sampling_evaluations : int
        The evaluations of the samplings; approximate for adaptive walks.
    runs : int
        The exact number of algorithm runs to make.
    repeated_runs : int
        How many of ``runs`` repeat earlier runs whose fronts were not stored.
    run_evaluations : int
        The evaluations of the runs.
    evaluations : int
        The sum of ``sampling_evaluations`` and ``run_evaluations``.
    black_box_evaluations : int
        The evaluations of user-defined objective functions, whose time is not in ``seconds``.
    seconds : float
        The wall-clock time, extrapolated from short trials.
    bytes : float
        The approximate disk space.
    errors : list of str
        The error messages of the instances that failed in the dry run.
    """

    instances: int
    left_out: int
    pending: int
    cores: int
    sampling_evaluations: int = 0
    runs: int = 0
    repeated_runs: int = 0
    run_evaluations: int = 0
    black_box_evaluations: int = 0
    seconds: float = 0
    bytes: float = 0
    errors: list[str] = field(default_factory=list)

    @property
    def evaluations(self) -> int:
        """The evaluations of all samplings and runs."""
        return self.sampling_evaluations + self.run_evaluations

    def __str__(self) -> str:
        instances = f"{self.instances:,}"
        if self.left_out:
            instances += f" ({self.left_out:,} with invalid parameters excluded)"
        runs = f"{self.runs:,}"
        if self.repeated_runs:
            runs += f" ({self.repeated_runs:,} repeated, to score them against the new front)"
        cores = f"{self.cores} core{'s' * (self.cores > 1)}"
        time = f"about {_format_duration(self.seconds)} on {cores}"
        if self.black_box_evaluations:
            calls = f"that of {self.black_box_evaluations:,} calls of your black box"
            time = f"{time}, and {calls}" if self.seconds else calls
        lines = {
            "instances": instances,
            "to compute": f"{self.pending:,}",
            "runs": runs,
            "evaluations": f"{self.evaluations:,} ({self.run_evaluations:,} in runs, "
            f"about {self.sampling_evaluations:,} in samplings)",
            "time": time,
            "disk": f"about {_format_size(self.bytes)}",
        }
        if self.errors:
            lines["would fail"] = f"at least {len(self.errors):,}; the first: {self.errors[0]}"
        return "\n".join(f"{name:<12} {value}" for name, value in lines.items())

    __repr__ = __str__


def _format_duration(seconds: float) -> str:
    for unit, unit_seconds in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * unit_seconds:
            return f"{seconds / unit_seconds:,.0f} {unit}"
    return f"{max(1, seconds):.0f} s"


def _format_size(byte_count: float) -> str:
    for unit, unit_bytes in (("GB", 1e9), ("MB", 1e6)):
        if byte_count >= 2 * unit_bytes:
            return f"{byte_count / unit_bytes:,.0f} {unit}"
    return f"{byte_count / 1e3:,.0f} kB"
