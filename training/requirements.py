"""The optional packages that training needs."""

import importlib.util


def require(module: str) -> None:
    """Raise an ImportError that gives the install command, if a package of the `train` extra is missing."""
    if importlib.util.find_spec(module) is None:
        raise ModuleNotFoundError(f'{module} is not installed; run: pip install "convcost[train]"', name=module)
