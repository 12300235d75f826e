import pytest


@pytest.fixture
def write_script(tmp_path, monkeypatch):
    """Writes an executable shell script to the current directory, which is a temporary one."""
    monkeypatch.chdir(tmp_path)

    def write_file(body, name="bench", first_line="#!/bin/sh\n"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"{first_line}{body}\n")
        path.chmod(0o755)
        return f"./{name}"

    return write_file
