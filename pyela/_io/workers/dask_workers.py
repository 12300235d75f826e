"""Calls a pool's function on a Dask cluster. Importing this module imports Dask.

Each call runs in a child process of the Dask worker, as it would locally. So it can be killed, its
crash is not retried, and the threads of one Dask worker do not share the function's state.
"""

import functools
from concurrent.futures import Future
from typing import Any

import distributed

from pyela._io.workers.errors import WorkerSetupError, format_error
from pyela._io.workers.executors import DaskExecutor, allow_child_processes
from pyela._io.workers.installed_function import CallReply
from pyela._io.workers.process_set import ProcessSet
from pyela._io.workers.remote_function import RemoteFunction


class _FunctionPlugin(distributed.WorkerPlugin):
    """The scheduler sends a plugin to each worker once, also to those that connect later."""

    def __init__(self, function: RemoteFunction) -> None:
        self.function = function

    def setup(self, worker: distributed.Worker) -> None:
        allow_child_processes()
        self.processes = ProcessSet(blas_thread_count=1, reuses_processes=True)

    def teardown(self, worker: distributed.Worker) -> None:
        self.processes.close()


def _call_function(plugin_name: str, argument: bytes) -> CallReply:
    plugin: Any = distributed.get_worker().plugins[plugin_name]
    task = functools.partial(plugin.function.call_in_process, argument)
    reply: CallReply = plugin.processes.run_task(task)
    return reply


class DaskWorkers:
    """Installs ``function``, which messages call ``name``, on the workers of ``executor``."""

    def __init__(self, executor: DaskExecutor, function: RemoteFunction, name: str) -> None:
        self._executor, self._plugin_name = executor, f"pyela-{function.token}"
        try:
            executor.client.register_plugin(_FunctionPlugin(function), self._plugin_name)
        except Exception as error:
            executor.close()
            raise WorkerSetupError(
                f"{name} cannot be sent to the Dask workers ({format_error(error)}); the scheduler "
                "must be running, and it and the workers need this version of pyela"
            ) from None

    def count_workers(self) -> int:
        return self._executor.count_cores()[0]

    def submit_call(self, argument: bytes) -> Future[CallReply]:
        call = functools.partial(_call_function, self._plugin_name)
        return self._executor.submit_call(call, argument, None)

    def kill_calls(self) -> bool:
        """Uninstall the function, and return whether any worker is there to report its calls."""
        client = self._executor.client
        return client.status == "running" and bool(
            client.unregister_worker_plugin(self._plugin_name)
        )

    def close(self) -> None:
        self._executor.close()
