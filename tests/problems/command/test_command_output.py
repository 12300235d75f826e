"""The reading of objectives from a program's standard output."""

import json
import math

import pytest

from pyela.problems.command_output import UnreadableOutputError, decode_output, read_outputs

AMBIGUOUS_VALUES = ["", "1,234", "1,5", "1 234", "1_000", "12 KiB", "12k", "93%", "1:23", "1.2.3"]
AMBIGUOUS_VALUES += ["0x10", "1, 2", "1/2", "1 +- 2", "١٢", "2 ms other: 3"]


def read_text(text, names=("size", "time"), accepts_sequence=True):
    return read_outputs(decode_output(text.encode()), names, accepts_sequence)


@pytest.mark.parametrize(
    "text",
    [
        "size=12\ntime=0.5\n",
        "time: 5e-1\r\nsize : +12.",
        "\ufeffsize = 12, time = .5",
        "size=12;time=0.5;",
        "codec=zstd size=12 time=0.5 status=ok",
        "level: 3 size: 12 time: 0.5",
        "[INFO] size=12 | time=0.5, done",
        "Result: size=12\ttime=0.5",
        "  Size: 12\n  TIME: 0.5",
        "size=12\nSIZE=13\ntime=0.5",
        "\x1b[32msize\x1b[0m=12\ntime=0.5",
        "size=99\rsize=nan\rsize=12\ntime=0.5\n1 2",
        "size=12\ntime=0.5\nmax size: 7\nblock_size=7\ncpu.time=7\ncpu-time=7\ntimes=7",
        'starting\n{"size": 12, "time": 0.5}\nfinished\n',
        '{"size": 99, "time": 0.5}\n{"size": "12"}',
        '{"size": 99}{"size": 12}\ntime=0.5',
        '{"size": 12, "time": 0.5, "block": {"size": 7}, "text": "a, size=7, b"}',
        '{"other": nan}\nsize=12 time=0.5',
        json.dumps({"runs": [{"size": 7}] * 50, "size": 12, "time": 0.5}, indent=2) + "\nbye",
        "step 1 of 1\n12 0.5\n\n",
        "size,time\n12,0.5",
        "12;\t0.5",
    ],
)
def test_read_outputs_finds_last_value_of_each_name(text):
    assert read_text(text) == {"size": 12, "time": 0.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected size=NUMBER.*empty"),
        ("size=12\n1 2", "expected time=NUMBER"),
        ("max size: 12\ntime: 1", "expected size=NUMBER"),
        ("12 0.5 3", "last line is '12 0.5 3'"),
        ("12 0.5\nfinished", "last line is 'finished'"),
        ("1,5 2,5", "last line"),
        ('[\n {"size": 1, "time": 1},\n {"size": 2, "time": 2}\n]', "expected size=NUMBER"),
        ('{"size": 1, "time": 1}\n{"size": 2,5, "time": 1}', "size is '{"),
        ('{"size": 1, "time": 1}\n{\n "time": 2,\n', "time is '{"),
        ('{"size": null, "time": 1}', "size is 'None'"),
        ('{"size": true, "time": 1}', "size is 'True'"),
        ('{"size": [1], "time": 1}', "size is"),
        *[(f"size=1\ntime=1\nsize={value}", "size is") for value in AMBIGUOUS_VALUES],
    ],
)
def test_read_outputs_rejects_missing_or_ambiguous_value(text, message):
    with pytest.raises(UnreadableOutputError, match=message):
        read_text(text)


def test_read_outputs_rejects_plain_numbers_without_order():
    with pytest.raises(UnreadableOutputError, match="no order"):
        read_text("1 2", accepts_sequence=False)


def test_read_outputs_rejects_deeply_nested_json():
    with pytest.raises(UnreadableOutputError, match="nested too deeply"):
        read_text('{"a":[\n' * 140_000)


def test_read_outputs_accepts_any_name():
    assert read_text('{"runs": [{"mean": 2}]}', ["runs.0.mean"]) == {"runs.0.mean": 2}
    names = ["time", "time (ms)", "peak time"]
    assert list(read_text("time: 1 time (ms): 2 peak time: 3", names).values()) == [1, 2, 3]
    with pytest.raises(UnreadableOutputError, match="expected T=NUMBER"):
        read_text("t=1", ["t", "T"])


def test_read_outputs_keeps_exact_integers_and_non_finite_values():
    outputs = read_text(f'{{"size": {2**53 + 1}, "time": NaN}}')
    assert outputs["size"] == 2**53 + 1
    assert math.isnan(outputs["time"])
