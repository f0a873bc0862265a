"""The decorator that compiles a kernel, once for each machine and version of the kernels."""

from collections.abc import Callable
from pathlib import Path
from typing import cast

import numba
import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from habitus.model.digest import package_digest

Ints = NDArray[np.signedinteger]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# Converts to int64. In a kernel, `int(x)` leaves an int32 as it is. That value could overflow, and
# a kernel that it is passed to would be compiled a second time for the narrower type.
as_int = cast(Callable[[object], int], np.int64)


# numba checks only a kernel's own file for changes, not the files of the kernels that it calls.
# So the cache's folder is named after a digest of the whole package.
_CACHE_ROOT = Path(numba.config.CACHE_DIR or user_cache_path("habitus") / "kernels")
_CACHE_FOLDER = str(_CACHE_ROOT / package_digest("habitus.native"))


def is_cache_empty() -> bool:
    """Whether no kernel of this version has been compiled on this machine."""
    return not any(Path(_CACHE_FOLDER).glob("*/*.nbi"))


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile `function` on its first call. It releases the GIL and starts no threads."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    if numba.config.DISABLE_JIT:
        return function
    own_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _CACHE_FOLDER
    try:
        compiled.enable_caching()
    except RuntimeError:
        pass  # Nowhere to write, as on a locked-down executor: each process compiles for itself.
    finally:
        numba.config.CACHE_DIR = own_folder
    return cast(Function, compiled)
