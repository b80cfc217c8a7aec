import pkgutil
import re
from importlib import import_module

import pytest

import beacon_core
from beacon_core.text.regex import LazyPattern, lazy


def test_a_pattern_is_compiled_when_it_is_first_used():
    broken = lazy("(")
    with pytest.raises(re.error):
        broken.search("")
    assert lazy("a+", re.I).findall("Aa b a") == ["Aa", "a"]


def test_every_pattern_compiles():
    names = [each.name for each in pkgutil.walk_packages(beacon_core.__path__, "beacon_core.")]
    modules = [import_module(name) for name in names if not name.endswith("__main__")]
    patterns = [each for module in modules for each in vars(module).values() if isinstance(each, LazyPattern)]
    assert len(patterns) > 100
    assert all(each.pattern for each in patterns)
