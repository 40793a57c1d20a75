"""Array types shared by the whole package.

They tell the reader the element type. NumPy's own annotations lose it too often to be checked.
"""

from typing import Any

from numpy.typing import NDArray

Floats = NDArray[Any]
Integers = NDArray[Any]
