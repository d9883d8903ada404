import os
import subprocess
import sys
from pathlib import Path

import pytest

STORE = Path(__file__).parents[1] / "fixtures" / "v1" / "store.h5"


@pytest.mark.parametrize("encoding", ["", "latin-1"])
@pytest.mark.parametrize("arguments", [["--help"], ["info", STORE]])
def test_commands_print_in_a_locale_without_unicode(arguments, encoding):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": encoding}
    command = [sys.executable, "-m", "m3hg", *arguments]
    result = subprocess.run(command, env=os.environ | locale, capture_output=True)
    assert result.returncode == 0 and result.stdout, result.stderr
