"""Compressed instance files, in `pyela.load`, the commands and studies."""

import gzip
import pickle
from pathlib import Path

import pytest

import pyela
from pyela import InputError, Study, _core
from pyela._io.compressed_files import COMPRESSION_SUFFIXES
from pyela.cli import main
from pyela.problems import FAMILY_CLASSES

from ..io.compressors import COMPRESSORS

TRIANGLE = (
    b"NAME: tri\nTYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
    b"1 0 0\n2 3 0\n3 3 4\nEOF\n"
)


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_compressed(name, content):
    Path(name).write_bytes(COMPRESSORS[Path(name).suffix](content))
    return name


def compress_file(name, suffix):
    return write_compressed(name + suffix, Path(name).read_bytes())


def save_instance(family):
    options = {"k": 2, "rho": 0} if family == "rmnk" else {}
    names = [f"{family}-a", f"{family}-b"] if family == "tsp" else [family]
    FAMILY_CLASSES[family].generate(n=7, m=2, rng=1, **options).save(names)
    return names


@pytest.mark.parametrize("suffix", [*COMPRESSION_SUFFIXES, ".GZ"])
@pytest.mark.parametrize("family", FAMILY_CLASSES)
def test_load_gives_same_problem_as_plain_file(family, suffix):
    names = save_instance(family)
    actual = pyela.load([compress_file(name, suffix) for name in names])
    assert pickle.dumps(actual) == pickle.dumps(pyela.load(names))


def test_load_combines_compressed_and_plain_files():
    Path("plain.tsp").write_bytes(TRIANGLE.replace(b"3 0", b"6 0"))
    reformatted = b"\xef\xbb\xbf" + TRIANGLE.replace(b"\n", b"\r\n").replace(b" ", b"\xc2\xa0")
    paths = [write_compressed("a.gz", TRIANGLE), "plain.tsp", write_compressed("b.xz", reformatted)]
    assert pyela.load(paths).evaluate([0, 2, 1]).tolist() == [12, 16, 12]


@pytest.mark.parametrize("suffix", COMPRESSION_SUFFIXES)
def test_load_names_compressed_file_in_errors(suffix):
    name, compress = f"tri.tsp{suffix}", COMPRESSORS[suffix]
    for file_bytes, message in [
        (compress(TRIANGLE.replace(b"2 3 0", b"2 x 0")), ", line 7: expected a coordinate"),
        (compress(b""), ": is empty"),
        (compress(TRIANGLE.decode().encode("utf-16")), ": is not plain text"),
        (compress(TRIANGLE)[:-9], f": not a valid {suffix} file"),
        (TRIANGLE, f": not a valid {suffix} file"),
    ]:
        Path(name).write_bytes(file_bytes)
        with pytest.raises(InputError, match=f"^{name}{message}"):
            pyela.load(name)


def test_load_rejects_absent_file_and_directory():
    with pytest.raises(InputError, match=r"^a\.gz: no such file"):
        pyela.load("a.gz")
    Path("a.gz").mkdir()
    with pytest.raises(InputError, match=r"^a\.gz: is a directory"):
        pyela.load("a.gz")


@pytest.mark.parametrize("suffix", COMPRESSION_SUFFIXES)
def test_load_applies_size_limit_to_uncompressed_content(monkeypatch, suffix):
    monkeypatch.setattr(_core, "MAX_INSTANCE_FILE_BYTES", 5000)
    assert pyela.load(write_compressed(f"a{suffix}", TRIANGLE.ljust(5000))).n == 3
    with pytest.raises(InputError, match=f"^a{suffix}: .* exceeds the limit of 5,000 bytes"):
        pyela.load(write_compressed(f"a{suffix}", TRIANGLE.ljust(5001)))


def test_load_stops_decompressing_at_size_limit(monkeypatch):
    monkeypatch.setattr(_core, "MAX_INSTANCE_FILE_BYTES", 5000)
    # Reading to the end would report the missing checksum instead.
    Path("a.gz").write_bytes(gzip.compress(TRIANGLE.ljust(10**6))[:-8])
    with pytest.raises(InputError, match="exceeds the limit"):
        pyela.load("a.gz")


@pytest.mark.parametrize(
    "arguments",
    [
        ["features", "--length", "5"],
        ["run", "--algorithm", "gsemo", "--budget", "20"],
        ["recommend", "--budget", "200"],
        ["solve", "--budget", "20", "--algorithms", "annealing"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_command_prints_same_output_as_for_plain_files(capfd, arguments):
    names = save_instance("tsp")
    assert main([*arguments, *names]) == 0
    expected = capfd.readouterr().out
    compressed_names = compress_file(names[0], ".gz"), compress_file(names[1], ".zip")
    assert main([*arguments, *compressed_names]) == 0
    assert capfd.readouterr().out.replace(".gz", "").replace(".zip", "") == expected


def test_features_command_reads_instances_in_threads(capfd):
    names = [compress_file(*save_instance(family), ".xz") for family in ("rmnk", "mqap", "mubqp")]
    arguments = ["features", "--length", "5", "--jobs", "2", *names]
    assert main(arguments) == 0
    rows = capfd.readouterr().out.splitlines()[1:]
    assert [row.split(",")[:3] for row in rows] == [[name, "7", "2"] for name in names]
    Path("mqap.xz").write_bytes(b"text")
    assert main(arguments) == 2
    assert capfd.readouterr().err.startswith("error: mqap.xz: not a valid .xz file")


@pytest.mark.parametrize("suffix", [*COMPRESSION_SUFFIXES, ".GZ"])
def test_ela_refers_to_pyela(ela, suffix):
    name = write_compressed(f"tri.tsp{suffix}", TRIANGLE)
    for arguments in ["features", name], ["run", "--algorithm", "gsemo", "--budget", 9]:
        assert ela(*arguments, name, status=2).stderr.startswith(
            f"error: {name}: is compressed, and `ela` links no compression library; use `pyela`"
        )


@pytest.mark.parametrize("suffix", COMPRESSION_SUFFIXES)
def test_save_rejects_compression_suffix(suffix):
    with pytest.raises(InputError, match=f"^b{suffix}: .* plain text; remove the suffix {suffix}"):
        pyela.TSP.generate(n=3, m=2, rng=1).save(["a", f"b{suffix}"])
    assert not any(Path().iterdir())


def run_file_study(files):
    specification = {"instances": {"files": files}, "runs": {"algorithms": "ipls", "budget": 9}}
    return Study.run(specification, "study", n_jobs=1, progress=False)


def test_study_keeps_instance_ids_after_files_are_compressed():
    names = save_instance("rmnk") + save_instance("tsp")
    files = ["rmnk*", ["tsp-*"]]
    study = run_file_study(files)
    expected_ids, expected_runs = study.instances.instance.tolist(), study.runs
    for name, suffix in zip(names, [".gz", ".zst", ".zip"], strict=True):
        compress_file(name, suffix)
        Path(name).unlink()
    study = run_file_study(files)
    assert study.instances.instance.tolist() == expected_ids
    assert sorted(study.instances.file) == ["rmnk.gz", "tsp-a.zst + tsp-b.zip"]
    assert study.runs.equals(expected_runs)


def test_study_records_failures_for_corrupt_and_invalid_files():
    write_compressed("valid.gz", TRIANGLE)
    write_compressed("invalid.gz", TRIANGLE.replace(b"2 3 0", b"2 x 0"))
    Path("truncated.gz").write_bytes(gzip.compress(TRIANGLE)[:40])
    with pytest.warns(RuntimeWarning, match="2 of 3 instances failed"):
        study = run_file_study("*.gz")
    assert study.instances.file.tolist() == ["valid.gz"]
    failures = study.failures.to_csv()
    assert "invalid.gz, line 7: expected a coordinate" in failures
    assert "truncated.gz: not a valid .gz file" in failures
