"""An environment like Colab's: it has PyTorch, an old IPython and ipywidgets, and no skiplab."""

import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

COLABS_VERSIONS = ["ipython==7.34.0", "ipywidgets==7.7.1", "ipykernel==6.17.1"]
MISSING_ON_COLAB = ("torchinfo", "anywidget", "landlockpy", "seccompy")


def colab_like(folder):
    """Return its Python. It borrows our other packages, from a folder that its pip leaves alone."""
    if sys.platform != "linux":
        pytest.skip("Colab runs Linux")
    not_lent = ("skiplab", "_skiplab", "ipython", "ipywidgets", "ipykernel", *MISSING_ON_COLAB)
    (lent := folder / "lent").mkdir()
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.lower().startswith(not_lent):
            (lent / entry.name).symlink_to(entry)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    [site] = (folder / "env" / "lib").glob("*/site-packages")
    (site / "lent.pth").write_text(str(lent))
    python = folder / "env" / "bin" / "python"
    pip = [python, "-m", "pip", "install", "--no-compile", "--retries", "1", *COLABS_VERSIONS]
    installed = subprocess.run(pip, capture_output=True, text=True)
    if installed.returncode:
        pytest.skip(f"Colab's versions cannot be installed: {installed.stderr[-300:]}")
    return python
