"""Gives a worker's copies of random generators their own streams.

Every worker starts with the same state of a generator that the function captures or seeds at
import. A generator is reseeded only after a call has advanced it, so a function that copies it,
reseeds it, or builds its data from it in the first call stays the same function in all workers.
"""

import gc
import pickle
import random
from typing import Any

from numpy.random import MT19937, PCG64, PCG64DXSM, SFC64, Philox, RandomState

# A numpy Generator keeps its state in one of the bit generators.
_GENERATOR_TYPES = frozenset({MT19937, PCG64, PCG64DXSM, SFC64, Philox, RandomState, random.Random})


class GeneratorMonitor:
    """Reseeds each generator of this process once, after the first call that advances it."""

    def __init__(self) -> None:
        self._states = _read_generator_states()
        self._is_first_call = True

    def reseed_advanced_generators(self) -> None:
        """Call this after each call of the function."""
        advanced = [each for each, state in self._states.items() if pickle.dumps(each) != state]
        for generator in advanced:
            _reseed_generator(generator)
        if self._is_first_call:  # It may have created generators, or imported modules that do.
            self._states, self._is_first_call = _read_generator_states(), False
        for generator in advanced:
            del self._states[generator]


def _read_generator_states() -> dict[Any, bytes]:
    return {each: pickle.dumps(each) for each in gc.get_objects() if type(each) in _GENERATOR_TYPES}


def _reseed_generator(generator: Any) -> None:
    """Reseed ``generator`` from the operating system's entropy."""
    if isinstance(generator, random.Random):
        generator.seed()
    elif isinstance(generator, RandomState):  # This also discards its cached normal variate.
        generator.set_state(dict(type(generator._bit_generator)().state))
    else:  # The state includes the seed sequence, from which `spawn` derives generators.
        generator.__setstate__(type(generator)().__getstate__())
