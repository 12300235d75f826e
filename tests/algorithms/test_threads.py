"""A search on a black box holds the GIL; other Python threads must still make progress."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import pyela

SPACE = pyela.BitStrings(2)


def test_other_thread_interrupts_run_on_compiled_function():
    # `tuple` executes no bytecode, so the interpreter never switches threads by itself.
    problem, budget = pyela.BlackBox(tuple, SPACE, [True, True]), 10**7
    pyela.run(problem, "gsemo", budget=1)  # Finishes the lazy imports.
    deadline = time.process_time() + 0.1

    def interrupt_run():
        while time.process_time() < deadline:  # Wall time could pass before the run starts.
            time.sleep(0.01)
        signal.raise_signal(signal.SIGINT)

    thread = threading.Thread(target=interrupt_run)
    thread.start()
    with pytest.raises(KeyboardInterrupt) as caught:
        pyela.run(problem, "gsemo", budget=budget)
    thread.join()
    assert 0 < len(caught.value.history) < budget


def test_threads_of_custom_algorithm_share_its_budget_without_deadlock():
    def evaluate_slowly(x):
        time.sleep(1e-4)  # Another thread then requests an evaluation.
        return x

    def run_in_threads(problem, budget, seed):
        def run_gsemo(number):
            return pyela.run(problem, "gsemo", budget=budget // 3, number=number).evaluations

        with ThreadPoolExecutor(3) as executor:
            assert list(executor.map(run_gsemo, range(3))) == [30] * 3

    problem = pyela.BlackBox(evaluate_slowly, SPACE, [True, True])
    assert pyela.run(problem, run_in_threads, budget=90).evaluations == 90
