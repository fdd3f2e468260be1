"""The data and the script of a page that is one file."""

import base64
import hashlib
import re
from importlib.resources import files
from typing import Any

from markupsafe import Markup

from evalstats.render.exports import json_in_a_page

_IMPORTED = re.compile(r'(?m)^import [^;]*"\./(\w+)\.js";')
_BETWEEN_MODULES = re.compile(r"(?m)^import [^;]*;\n|^export ")


def script_values(module: str, data: Any) -> dict[str, Markup]:
    """What explorer/base.html needs. Such a page can't import, so the module and its imports stand in one script."""
    sources: dict[str, str] = {}
    _add_source(module, sources)
    script = _BETWEEN_MODULES.sub("", "".join(sources.values()))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return {"data": Markup(json_in_a_page(data)), "script": Markup(script), "digest": Markup(digest)}


def _add_source(module: str, sources: dict[str, str]) -> None:
    """After those that it imports."""
    source = files("evalstats.render").joinpath("templates", "explorer", f"{module}.js").read_text("utf-8")
    for imported in _IMPORTED.findall(source):
        if imported not in sources:
            _add_source(imported, sources)
    sources[module] = source


def storage_key(identity: Any) -> str:
    """All local files may share one storage in a browser, so a page keeps its work under a checksum of its rows."""
    return hashlib.sha256(json_in_a_page(identity).encode()).hexdigest()[:20]
