"""The plugin author's API, whose names are listed in `__init__.pyi`.

Modules below this one are private unless docs/plugins.md names them.
"""

import lazy_loader

from beacon_core.version import __version__ as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
