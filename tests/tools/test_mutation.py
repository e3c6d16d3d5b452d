import re
import subprocess
import sys


def test_damaged_models_are_converted_or_refused(pytestconfig):
    command = [sys.executable, "-m", "tools.mutation", "--count", "300"]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True, check=False)
    assert re.fullmatch(r"[1-9]\d+ accepted, [1-9]\d+ refused, 0 faults\n", done.stdout), done.stdout + done.stderr
