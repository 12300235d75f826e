"""The progress bar of a slow search."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

lazy from tqdm import tqdm

_DELAY_SECONDS = 2.0


@contextlib.contextmanager
def show_progress(progress: bool | None, budget: int) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that takes the numbers of calls and of failures, and updates a bar.

    If ``progress`` is None, the bar appears after two seconds, on a terminal or in a notebook.
    """
    is_interactive = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if not (is_interactive if progress is None else progress):
        yield lambda call_count, failure_count: None
        return
    show_time = time.monotonic() + (_DELAY_SECONDS if progress is None else 0)
    with contextlib.ExitStack() as resources:
        bar = None

        def update_bar(call_count: int, failure_count: int) -> None:
            nonlocal bar
            if bar is None:
                # The bar is made late, since importing tqdm can take longer than a short search.
                if time.monotonic() < show_time:
                    return
                bar = tqdm(total=budget, initial=call_count, unit="call", miniters=0)
                resources.enter_context(bar)
            if failure_count:
                bar.set_postfix_str(f"{failure_count:,} failed", refresh=False)
            bar.update(call_count - bar.n)

        yield update_bar
