"""A report's output directory: which files of an earlier report are replaced, deleted or kept.

The page is the manifest. Each link has the section and the checksum of its file, and the last line
has the checksum of the page itself.
"""

import hashlib
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from pyela._core import InputError
from pyela._io.staging import STAGING_PREFIX, check_output_directory, stage_files

type PathLike = str | os.PathLike[str]

_PAGE_NAME = "index.html"
_SIGNATURE = b'<meta name="generator" content="pyela'
_LINK_PATTERN = re.compile(
    rb'<a download href="([\w-]+\.[a-z]+)" data-section="([\w-]+)" data-sha256="([0-9a-f]+)"'
)


@dataclass(frozen=True)
class ReportFile:
    """A file that a report wrote, with the checksum of the content that it wrote."""

    name: str
    section: str
    checksum: str


def compute_checksum(content: bytes) -> str:
    """Return the SHA-256 digest of `content` in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


class ReportDirectory:
    """The output directory of a report, checked on construction and unchanged until `write_files`.

    Parameters
    ----------
    path : Path
        An absent or empty directory, or one with an earlier report.
    sections : collection of str
        The names of the sections to write.
    partial : bool, default False
        Whether to keep the unedited files of the earlier report's other sections.

    Attributes
    ----------
    retained_files : list of ReportFile
        The earlier report's files that remain. Edited files always do.

    Raises
    ------
    InputError
        If the report would overwrite an edited file, or the directory has other content.
    OSError
        If the directory is not writable.
    """

    def __init__(self, path: Path, sections: Collection[str], *, partial: bool = False) -> None:
        check_output_directory(path)
        self._path = path
        self._replaced_names: set[str] = set()
        self.retained_files: list[ReportFile] = []
        for file in _read_manifest(path):
            file_path = path / file.name
            if not file_path.is_file():
                continue
            is_edited = compute_checksum(file_path.read_bytes()) != file.checksum
            if file.section in sections:
                _require_replaceable(file_path, is_edited)
            elif partial or is_edited:
                self.retained_files.append(file)
                continue
            self._replaced_names.add(file.name)

    def write_files(self, html: bytes, contents: Mapping[str, bytes]) -> Path:
        """Replace the earlier report by the page `html` and the files `contents`, by name.

        Return the page's path.
        """
        for name in sorted(contents.keys() - self._replaced_names):
            if os.path.lexists(path := self._path / name):
                raise InputError(f"{path} is not part of the earlier report; move it or use --out")
        with stage_files(self._path, remove=self._replaced_names) as staging_directory:
            for name, content in {_PAGE_NAME: _append_checksum(html), **contents}.items():
                (staging_directory / name).write_bytes(content)
        return self._path / _PAGE_NAME


def _append_checksum(html: bytes) -> bytes:
    return html + f"\n<!-- sha256 {compute_checksum(html)} -->\n".encode()


def _read_manifest(directory: Path) -> list[ReportFile]:
    """Return the files that the earlier report's page links to; raise if it cannot be replaced."""
    page_path = directory / _PAGE_NAME
    page = page_path.read_bytes() if page_path.is_file() else b""
    if _SIGNATURE not in page:
        if any(not path.name.startswith(STAGING_PREFIX) for path in directory.glob("*")):
            raise InputError(
                f"{directory} is neither empty nor an earlier report; name another with --out"
            )
        return []
    html, separator, _ = page.rpartition(b"\n<!-- sha256 ")
    if not separator:
        raise InputError(
            f"{page_path} has no checksum, so edits to that report cannot be detected; "
            f"move or remove {directory}, or use --out"
        )
    if _append_checksum(html) != page:
        raise InputError(f"{page_path} was edited; move or remove {directory}, or use --out")
    _require_replaceable(page_path, is_edited=False)
    return [ReportFile(*(field.decode() for field in link)) for link in _LINK_PATTERN.findall(html)]


def _require_replaceable(path: Path, is_edited: bool) -> None:
    if is_edited or not os.access(path, os.W_OK):
        reason = "was edited" if is_edited else "is read-only"
        raise InputError(f"{path} {reason}, and the report would replace it; move it or use --out")
