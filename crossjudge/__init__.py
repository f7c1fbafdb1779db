"""Models of different families check your work blind, and leave a record that you can verify.

`__init__.pyi` lists the names. Each is imported on first use, so `import crossjudge` is instant.
"""

import sys

# `python -m crossjudge` would import the files of the repository in which it is run.
if sys.argv[:1] == ["-m"] and sys.orig_argv[-len(sys.argv)] == __name__ and not sys.flags.safe_path:
    del sys.path[0]

import lazy_loader

from crossjudge.version import __version__ as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
