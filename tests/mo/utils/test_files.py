import errno
from pathlib import Path

import pytest

import mo
from mo.utils.files import staged


def write_both(folder, text, interrupt=None):
    with staged(folder / "model.xml") as staging:
        for name in ("model.xml", "model.bin"):
            with staging.open(folder / name) as file:
                file.write(text)
        if interrupt:
            raise interrupt


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_full_disk_leaves_the_old_result(tmp_path):
    write_both(tmp_path, b"old")
    with pytest.raises(mo.Error, match="No space left"):
        write_both(tmp_path, b"new", OSError(errno.ENOSPC, "No space left on device"))
    assert contents(tmp_path) == {"model.xml": b"old", "model.bin": b"old"}


@pytest.mark.parametrize("step", range(4))
def test_an_interruption_while_swapping_puts_the_old_files_back(step, tmp_path, monkeypatch):
    write_both(tmp_path, b"old")
    replace, calls = Path.replace, iter(range(100))

    def interrupted(self, target):
        replace(self, target)
        visible = {data for name, data in contents(tmp_path).items() if not name.startswith(".")}
        assert len(visible) <= 1
        if next(calls) == step:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_both(tmp_path, b"new")
    assert contents(tmp_path) == {"model.xml": b"old", "model.bin": b"old"}


def test_a_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(mo.Error, match="Cannot write"):
        write_both(tmp_path / "file" / "folder", b"new")
