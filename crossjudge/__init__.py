"""Models of different families check your work blind, and leave a record that you can verify.

`__init__.pyi` lists the names. Each is imported on first use, so `import crossjudge` is instant.
"""

import lazy_loader

from crossjudge.version import __version__ as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
