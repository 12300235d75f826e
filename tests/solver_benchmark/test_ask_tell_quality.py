"""The script behind the quality table of docs/ask_tell.md."""

import sys

import ask_tell_quality


def test_main_prints_hypervolume_share_of_each_solver(monkeypatch, capsys):
    monkeypatch.setattr(ask_tell_quality, "BUDGET", 16)
    monkeypatch.setattr(sys, "argv", ["ask_tell_quality.py", "tardiness", "--seeds", "2"])
    ask_tell_quality.main()
    shares = dict(line.split(": ") for line in capsys.readouterr().out.splitlines())
    assert list(shares) == [
        f"tardiness, {name}" for name in ("ask and tell", "surrogate", "random")
    ]
    assert all(0 < float(cell.split()[0]) < 1 for cell in shares.values())
