import errno
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import mo
from mo.utils.staging import staged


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


def test_sigterm_at_any_moment_leaves_one_whole_result_and_nothing_hidden(tmp_path):
    script = """if True:
        import os, signal, sys
        from pathlib import Path
        from tests.mo.utils.test_files import write_both
        replace, calls = Path.replace, iter(range(100))
        def terminated(self, target):
            replace(self, target)
            if next(calls) == 1:
                os.kill(os.getpid(), signal.SIGTERM)
        Path.replace = terminated
        write_both(Path(sys.argv[1]), b"new")
    """
    write_both(tmp_path, b"old")
    assert subprocess.run([sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parents[3]).returncode == 143
    assert contents(tmp_path) == {"model.xml": b"old", "model.bin": b"old"}
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_two_runs_under_one_name_leave_one_whole_result(tmp_path, monkeypatch):
    replace, other = Path.replace, threading.Thread(target=write_both, args=(tmp_path, b"second"))

    def overtaken(self, target):
        replace(self, target)
        if target.name == "model.bin" and threading.current_thread() is not other:
            other.start()
            other.join(0.2)  # it must wait for us

    monkeypatch.setattr(Path, "replace", overtaken)
    write_both(tmp_path, b"first")
    other.join()
    assert contents(tmp_path) == {"model.xml": b"second", "model.bin": b"second"}
