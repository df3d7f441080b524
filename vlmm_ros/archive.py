"""Frozen dataclasses in and out of versioned `.npz` files, with no pickle.

A field may be an array, bool, int, float, str, another such dataclass, `tuple[X, ...]` or `X | None`. The file holds
each array under a number, and a JSON `header` with the kind, the format version and everything that is not an array.
A class checks its own shapes and values in `__post_init__`, so a file that loads is fit to use.
"""

import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from tokenize import TokenError
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.files import replacing

T = TypeVar("T")

MAX_BYTES = 512 * 2**20
"""Limit on the unpacked size of a file."""

# What zipfile, numpy and json raise on bytes that are not what they claim to be.
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, TokenError, SyntaxError, EOFError, OSError,
    ValueError, LookupError, TypeError, RuntimeError, MemoryError, OverflowError,
)  # fmt: skip


def save(path: Path, content: object, kind: str, version: int) -> None:
    """Write `content` atomically. `kind` is what users call such a file."""
    arrays: dict[str, Any] = {}
    header = json.dumps({"kind": kind, "version": version, "content": _pack(content, arrays)}, allow_nan=False)
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)


def load(path: Path, cls: type[T], kind: str, version: int) -> T:
    """Read what `save` wrote, or raise an `InputError` that says why not."""
    if not path.is_file():
        raise InputError(f"{path}: no such {kind} file")
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            members: list[zipfile.ZipInfo] = arrays.zip.infolist() if arrays.zip else []
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise InputError(f"it unpacks to more than the limit of {MAX_BYTES // 2**20} MiB")
            header = json.loads(arrays["header"].tobytes())
            if header["kind"] != kind:
                raise InputError(f"it is a {header['kind']} file")
            if header["version"] != version:
                raise InputError(f"it has format {header['version']} and this release reads {version}; update vlmm_ros")
            return _unpack(header["content"], cls, arrays)
    except InputError as error:
        raise InputError(f"{path} cannot be used as a {kind}: {error}") from error
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged, or is not a {kind} file ({error})") from error


def _pack(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name := str(len(arrays))] = value
        return name
    if is_dataclass(value):
        return {each.name: _pack(getattr(value, each.name), arrays) for each in fields(value) if each.init}
    if isinstance(value, tuple):
        return [_pack(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


@cache
def _hints(cls: Any) -> dict[str, Any]:
    hints = get_type_hints(cls)
    return {each.name: hints[each.name] for each in fields(cls) if each.init}


def _unpack(value: Any, hint: Any, arrays: Mapping[str, Array]) -> Any:
    if type(None) in get_args(hint):
        return None if value is None else _unpack(value, get_args(hint)[0], arrays)
    if hint is np.ndarray:
        array = arrays[value]
        if array.dtype.kind not in "biuf" or np.isnan(array).any():
            raise ValueError(f"array {value} does not hold numbers")
        return array
    if get_origin(hint) is tuple:
        return tuple(_unpack(item, get_args(hint)[0], arrays) for item in value)
    if isinstance(hint, type) and is_dataclass(hint):
        return hint(**{name: _unpack(value[name], inner, arrays) for name, inner in _hints(hint).items()})
    if not isinstance(value, (int, float) if hint is float else hint) or (hint is float and not math.isfinite(value)):
        raise ValueError(f"{value!r:.40} is no {hint.__name__}")
    return value
