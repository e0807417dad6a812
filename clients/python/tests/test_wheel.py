"""The wheel that `make dist` builds."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ADMIN_KEY, CHECKOUT, PATIENCE, RATINGS
from packaging.version import Version

from version import pep440


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("v1.2.0", "1.2.0"),
        ("1.2", "1.2"),
        ("v2.0.0-rc.1", "2.0.0rc1"),
        ("v2.0.0-beta2-dirty", "2.0.0b2+dirty"),
        ("v1.2.0-14-g3c675b5", "1.2.0+14.g3c675b5"),
        ("5340047", "0+5340047"),
        ("Nightly/3c675b5", "0+nightly.3c675b5"),
    ],
)
def test_a_releases_name_becomes_a_version(name: str, version: str) -> None:
    assert str(Version(pep440(name))) == version


def test_the_installed_wheel_runs_the_manuals_five_lines(url: str, tmp_path: Path) -> None:
    site = tmp_path / "site"
    environment = os.environ | {"PYTHONPATH": str(site), "COVISIT_URL": url, "COVISIT_KEY": ADMIN_KEY}

    def run(*command: str | Path) -> str:
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run(CHECKOUT / "scripts" / "wheel", "v1.2.0-rc1", tmp_path)
    wheel = tmp_path / "covisit-1.2.0rc1-py3-none-any.whl"
    run(sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-compile", "--target", site, wheel)
    shutil.copy(RATINGS, tmp_path)

    example = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs" / "python.md").read_text(), re.DOTALL)[0]
    lines = run(sys.executable, "-c", example + "print(covisit.__version__, covisit.__file__)").splitlines()

    assert len([line for line in example.splitlines() if line]) <= 5
    assert re.fullmatch(r"0 +i104 .* 33\.5 +model", lines[1])
    assert lines[-1] == f"1.2.0rc1 {site / 'covisit' / '__init__.py'}"
    assert (site / "covisit" / "py.typed").exists()
