"""What the course knows about Colab."""

# Colab has its own front end, and stops working if the older packages of its kernel are upgraded.
PACKAGES_LEFT_TO_COLAB = (
    "ipykernel",
    "ipython",
    "ipywidgets",
    "jupyter-client",
    "jupyter-core",
    "jupyter-server",
    "jupyterlab",
    "jupyterlab-server",
    "pyzmq",
    "tornado",
    "traitlets",
)
# Nobody marks on Colab, so the packages that only marking needs may be missing or old there.
ONLY_FOR_MARKING = ("chardet", "landlockpy", "seccompy")
