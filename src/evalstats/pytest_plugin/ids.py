"""Each test's id in its eval, and whether that id is only a position."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from enum import Enum
from re import Pattern
from typing import Any

import pytest

_PARAMETER_SET = type(pytest.param())
_NO_ESCAPING = "disable_test_id_escaping_and_forfeit_all_rights_to_community_support"


def address_of(item: pytest.Item) -> str:
    """Unlike the node id, it is the same whatever the rootdir, and xdist adds nothing to it."""
    return f"{item.path}::{_name_in_file(item)}"


def _name_in_file(item: pytest.Item) -> str:
    return "::".join(node.name for node in item.listchain() if isinstance(node, pytest.Class | pytest.Item))


def ids_of(items: Iterable[pytest.Item]) -> dict[str, str]:
    """By address: the parametrised id, with as much of the test's name and file as makes it unique."""
    choices = {address_of(item): _choices(item) for item in items}
    uses = Counter(choice for own in choices.values() for choice in set(own))
    return {address: next((name for name in own if uses[name] == 1), address) for address, own in choices.items()}


def _choices(item: pytest.Item) -> list[str]:
    parametrised = item.callspec.id if hasattr(item, "callspec") else ""
    if not item.config.getini(_NO_ESCAPING):
        with suppress(UnicodeError):
            parametrised = parametrised.encode("ascii").decode("unicode_escape")
    name = _name_in_file(item)
    choices = [parametrised.strip(), name, f"{item.path.name}::{name}", f"{item.nodeid.partition('::')[0]}::{name}"]
    return list(filter(None, choices))


class PositionWatcher:
    """Notes how each function is parametrised, since case0 and a0 could as well be ids that someone chose."""

    def __init__(self) -> None:
        self._calls = defaultdict[tuple[object, str], list[tuple[Any, Collection[Any], Any]]](list)
        self._answers: dict[tuple[object, str], bool] = {}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> Generator[None, Any, None]:
        calls, original = self._calls[metafunc.definition.parent, metafunc.definition.name], metafunc.parametrize

        def parametrize(argnames: Any, argvalues: Any, *more: Any, **keywords: Any) -> None:
            argvalues = argvalues if isinstance(argvalues, Collection) else list(argvalues)
            original(argnames, argvalues, *more, **keywords)
            # Older releases also take indirect and ids by position.
            calls.append(
                (
                    argnames,
                    argvalues if isinstance(argvalues, range) else list(argvalues),
                    more[1] if more[1:] else keywords.get("ids"),
                )
            )

        # Markers, fixtures with params and users' hooks all go through this method.
        metafunc.parametrize = parametrize  # type: ignore[method-assign]
        yield
        del metafunc.parametrize

    def has_positions(self, item: pytest.Item) -> bool:
        """Whether any case of its function has a number for a name, from pytest or from a count of the cases."""
        function = (item.parent, getattr(item, "originalname", item.name))
        if function not in self._answers:
            every = (list(_case_names(*call, item.config)) for call in self._calls.get(function, ()))
            self._answers[function] = any(None in names or len(set(names)) < len(names) for names in every)
        return self._answers[function]


def _case_names(argnames: Any, argvalues: Collection[Any], ids: Any, config: pytest.Config) -> Iterator[str | None]:
    """Each case's id before pytest numbers it, or None where a value has no name but its position."""
    names = [name.strip() for name in argnames.split(",")] if isinstance(argnames, str) else argnames
    is_bare = isinstance(argnames, str) and len(names) == 1
    if isinstance(ids, Iterator):
        # pytest has used it up. Such ids are nearly always a counter's.
        yield None
        return
    listed = list(ids) if isinstance(ids, Iterable) else []
    cases = [case.values if isinstance(case, _PARAMETER_SET) else [case] if is_bare else case for case in argvalues]
    counters = [isinstance(argvalues, range) or _counts_up(column) for column in zip(*cases, strict=False)]
    for place, (case, values) in enumerate(zip(argvalues, cases, strict=True)):
        given = case.id if isinstance(case, _PARAMETER_SET) else None
        if given is None and listed:
            given = listed[place]
        if given is not None:
            yield str(given)
            continue
        parts = [_value_name(*argument, ids, config) for argument in zip(names, values, counters, strict=False)]
        yield None if None in parts else "-".join(map(str, parts))


def _counts_up(values: Sequence[Any]) -> bool:
    """As the numbers from enumerate do."""
    is_numbers = len(values) > 1 and all(type(value) is int for value in values)
    return is_numbers and any(sorted(values) == list(range(start, start + len(values))) for start in (0, 1))


def _value_name(argname: str, value: Any, is_counter: bool, ids: Any, config: pytest.Config) -> str | None:
    """In the order in which pytest looks for one."""
    if callable(ids) and (chosen := ids(value)) is not None and (name := _own_name(chosen)) is not None:
        return name
    from_hook: str | None = config.hook.pytest_make_parametrize_id(config=config, val=value, argname=argname)
    return _own_name(value) if from_hook is None and not is_counter else from_hook


def _own_name(value: Any) -> str | None:
    if value is None or isinstance(value, str | bytes | int | float | complex | Enum | Pattern):
        return str(value)
    name = getattr(value, "__name__", None)
    return name if isinstance(name, str) else None
