"""`skiplab doctor`. Each check imports what it needs, so a broken package stops no other."""

import os
import platform
import subprocess
import sys
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from skiplab.basics import locations
from skiplab.basics.colab import ONLY_FOR_MARKING, PACKAGES_LEFT_TO_COLAB
from skiplab.basics.errors import SkiplabError
from skiplab.basics.shell import python_command

# What a lesson itself needs. The others are named only when something is wrong with them.
SHOWN = ("torch", "torchvision", "numpy", "matplotlib", "jupyterlab", "ipykernel", "ipywidgets")
CHECKS_LEFT_TO_COLAB = ("widgets", "kernel")


def examine() -> bool:
    """Print a report that can be pasted into a request for help. Returns whether all is well."""
    _say(f"Python {platform.python_version()} at {sys.executable}")
    _say(f"{platform.platform()}, {os.cpu_count()} cores, encoding {sys.getfilesystemencoding()}")
    _say(f"skiplab at {Path(__file__).parents[1]}\n")
    problems = 0
    for name, (check, remedy) in CHECKS.items():
        if _on_colab() and name in CHECKS_LEFT_TO_COLAB:
            _say(f"skipped  {name}: Colab has its own")
            continue
        try:
            _say(f"ok       {name}: {check()}")
        except Exception as error:
            problems += 1
            known = isinstance(error, SkiplabError)
            _say(f"PROBLEM  {name}: {error if known else f'{error!r:.300}. {remedy}'}")
    _say("\nFix the first problem, and run this again." if problems else "\nAll is well.")
    return not problems


def _say(text: str) -> None:
    # The report may be posted in public, and a home folder is often a person's name.
    print(_without_home(text), flush=True)


def _without_home(text: str) -> str:
    """Write the home folder as `~`."""
    home = os.path.expanduser("~").rstrip(os.sep)  # noqa: PTH111 (Path.home can raise)
    return text.replace(home + os.sep, "~" + os.sep) if home else text


def _command(arguments: str) -> str:
    """A command that runs this Python, and still works with the home folder's name left out."""
    python = Path(sys.executable)
    if python.is_relative_to(Path(".venv").absolute()):
        # This is the case in a clone, and Command Prompt does not know `~`.
        return python_command(arguments, str(python.relative_to(Path.cwd())))
    return python_command(arguments, _without_home(str(python)))


def _install(packages: str) -> str:
    return _command(f"-m pip install {packages}")


def _on_colab() -> bool:
    return "COLAB_RELEASE_TAG" in os.environ


def _versions() -> str:
    from packaging.requirements import Requirement

    found, unmet = {}, []
    for need in map(Requirement, metadata.requires("skiplab") or []):
        if need.marker and not need.marker.evaluate({"extra": ""}):
            continue
        if _on_colab() and need.name in (*PACKAGES_LEFT_TO_COLAB, *ONLY_FOR_MARKING):
            continue
        try:
            found[need.name] = metadata.version(need.name)
        except metadata.PackageNotFoundError:
            unmet.append((need, "is missing"))
            continue
        if not need.specifier.contains(found[need.name], prereleases=True):
            unmet.append((need, f"is {found[need.name]}, which is too old"))
    if unmet:
        faults = "; ".join(f"{need.name} {fault}" for need, fault in unmet)
        wanted = " ".join(f'"{need}"' for need, _ in unmet)
        raise SkiplabError(f"{faults}. Run: {_install(wanted)}")
    shown = ["skiplab", *(name for name in SHOWN if name in found)]
    return ", ".join(f"{name} {metadata.version(name)}" for name in shown)


def _pytorch() -> str:
    # In a process of its own, since a build that does not suit the machine can crash on import.
    code = "import torch, torchvision; torch.ones(1).numpy()"
    result = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, timeout=300)
    if result.returncode:
        last = result.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "a crash"
        raise SkiplabError(f"loading it gave {last!r}. {CHECKS['PyTorch'][1]}")
    return "torch and torchvision load together"


def _device() -> str:
    import torch

    from skiplab.device.choosing import get_device

    device = get_device()
    weights = torch.ones(2, 2, device=device, requires_grad=True)
    (weights @ weights).sum().backward()
    card = f" ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else ""
    return f"a step runs on {device}{card}, with {torch.get_num_threads()} CPU threads"


def _settings() -> str:
    from skiplab.device.seeding import seeds

    seeds(1)
    chosen = [f"{name}={text}" for name, text in os.environ.items() if name.startswith("SKIPLAB_")]
    return ", ".join(sorted(chosen)) or "the defaults"


def _data() -> str:
    from skiplab.data.mnist import load_mnist
    from skiplab.data.mnist1d import load_mnist1d

    images, signals = (sum(map(len, load())) for load in (load_mnist, load_mnist1d))
    return f"{images:,} images and {signals:,} signals match their checksums"


def _lessons() -> str:
    from skiplab.course.notebooks.reading import read_notebook

    if not [read_notebook(path) for path in locations.lessons()]:
        raise FileNotFoundError(locations.NOTEBOOKS)
    return f"{len(locations.lessons())} can be read"


def _widgets() -> str:
    import ipywidgets
    from jupyter_core.paths import jupyter_path
    from jupyterlab_server.config import get_page_config

    ipywidgets.IntSlider().close()
    lab = get_page_config(jupyter_path("labextensions"))
    for extension, package in EXTENSIONS.items():
        if extension not in [found["name"] for found in lab["federated_extensions"]]:
            reinstall = _install(f"--force-reinstall --no-deps {package}")
            raise SkiplabError(f"JupyterLab lacks {extension}. Run: {reinstall}")
        if extension in lab.get("disabledExtensions", []):
            # The quotes are for PowerShell, in which a word that begins with @ is a variable.
            enable = _command(f'-m jupyterlab.labextensions enable "{extension}"')
            raise SkiplabError(f"{extension} is switched off. Run: {enable}")
    return "JupyterLab has the extension for playgrounds"


def _kernel() -> str:
    import ipykernel  # noqa: F401
    from jupyter_client.manager import KernelManager

    kernel = KernelManager(kernel_name="python3")
    python = kernel.format_kernel_cmd()[0]
    question = [python, "-c", "import os, sys; sys.stdout.buffer.write(os.fsencode(sys.prefix))"]
    try:
        same = Path(os.fsdecode(subprocess.check_output(question, timeout=60))).samefile(sys.prefix)
    except (OSError, subprocess.SubprocessError):
        same = False
    if not same:
        folder = getattr(kernel.kernel_spec, "resource_dir", "")
        raise SkiplabError(
            f"Jupyter's python3 kernel, in {folder}, starts {python}, which is not this "
            "environment. Run the following command, and rename that folder if the problem "
            f"stays: {_command('-m ipykernel install --sys-prefix')}"
        )
    return "Jupyter's python3 kernel is this environment"


EXTENSIONS = {
    "@jupyter-widgets/jupyterlab-manager": "jupyterlab_widgets",
}
_AGAIN = "Install skiplab again."
_ABOVE = "Fix PyTorch first."
# Each check, and the remedy for a failure that it did not foresee.
CHECKS: dict[str, tuple[Callable[[], str], str]] = {
    "versions": (_versions, _AGAIN),
    "PyTorch": (
        _pytorch,
        f"Install the two as a pair: {_install('--force-reinstall torch torchvision')}",
    ),
    "device": (_device, "Set SKIPLAB_DEVICE=cpu, or install a PyTorch that suits your GPU."),
    "settings": (_settings, _ABOVE),
    "data": (_data, _ABOVE),
    "lessons": (_lessons, _AGAIN),
    "widgets": (_widgets, f"Run: {_install('--upgrade jupyterlab ipywidgets')}"),
    "kernel": (_kernel, f"Run: {_install('--upgrade ipykernel jupyter_client')}"),
}
