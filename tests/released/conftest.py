"""What a release promised. Its archive is never edited, and was made with

git archive RELEASE README.md 'docs/*.md' claims conftest.py reports/baseline | xz -9e
"""

import lzma
import tarfile
from io import BytesIO
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """A folder with release 0.1.0's manual, claims and baseline. Copy it before writing to it."""
    folder = tmp_path_factory.mktemp("released")
    packed = lzma.decompress(Path(__file__).with_name("0.1.0.tar.xz").read_bytes())
    with tarfile.open(fileobj=BytesIO(packed)) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder
