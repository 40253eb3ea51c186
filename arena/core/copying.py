"""A quicker `copy.deepcopy` for game states, which searches copy at every move that they try.

It copies common containers and plain classes itself, and leaves anything else to `deepcopy`.
"""

from collections import deque
from copy import deepcopy
from fractions import Fraction
from functools import lru_cache
from types import MemberDescriptorType
from typing import Any

_UNCHANGING = frozenset({int, str, bool, float, bytes, type(None), Fraction, range})
_COPY_HOOKS = ("__new__", "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__")


@lru_cache(maxsize=256)
def _slots_if_plain(kind: type) -> tuple[MemberDescriptorType, ...] | None:
    """Return the slots of a class, or None if it has any say in how it is copied."""
    for hook in (*_COPY_HOOKS, "__deepcopy__"):
        if getattr(kind, hook, None) is not getattr(object, hook, None):
            return None
    members = (member for base in kind.__mro__ for member in vars(base).values())
    return tuple(member for member in members if type(member) is MemberDescriptorType)


def copy_state(value: Any, copies: dict[int, Any]) -> Any:
    """Return what `deepcopy(value, copies)` would. `copies` maps an object's id to its copy."""
    kind: Any = type(value)
    if kind in _UNCHANGING:
        return value
    if id(value) in copies:
        return copies[id(value)]
    twin: Any
    if kind is dict:
        twin = copies[id(value)] = {}
        _copy_members(value, twin, copies)
    elif kind is list or kind is deque:
        twin = copies[id(value)] = [] if kind is list else deque(maxlen=value.maxlen)
        twin += [each if type(each) in _UNCHANGING else copy_state(each, copies) for each in value]
    elif kind is tuple:
        twin = tuple([copy_state(each, copies) for each in value])
    elif (slots := _slots_if_plain(kind)) is None:
        twin = deepcopy(value, copies)
    else:
        twin = copies[id(value)] = object.__new__(kind)
        if kind.__dictoffset__:
            _copy_members(value.__dict__, twin.__dict__, copies)
        for slot in slots:
            try:
                member = slot.__get__(value)
            except AttributeError:  # the slot is empty
                continue
            slot.__set__(twin, copy_state(member, copies))
    return twin


def _copy_members(members: dict[Any, Any], twin: dict[Any, Any], copies: dict[int, Any]) -> None:
    for key, member in members.items():
        name = key if type(key) in _UNCHANGING else copy_state(key, copies)
        twin[name] = member if type(member) in _UNCHANGING else copy_state(member, copies)
