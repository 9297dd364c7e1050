"""How typed values are held in Neo4j's properties: MessagePack, compressed where it is large or cold."""

import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import msgspec
import zstandard

T = TypeVar("T")

encode = msgspec.msgpack.Encoder().encode
_to_json = msgspec.json.Encoder().encode


class _Zstandard(threading.local):
    """Its contexts are costly to make, and cannot be shared between threads."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=3).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_zstandard = _Zstandard()


def compress(data: bytes) -> bytes:
    return _zstandard.compress(data)


def decompress(data: bytes) -> bytes:
    return _zstandard.decompress(data)


def compressor_like(sample: bytes) -> Callable[[bytes], bytes]:
    """Compresses what resembles the sample to little more than the difference."""
    return zstandard.ZstdCompressor(level=1, dict_data=_dictionary(sample)).compress


def decompressor_like(sample: bytes) -> Callable[[bytes], bytes]:
    return zstandard.ZstdDecompressor(dict_data=_dictionary(sample)).decompress


def _dictionary(sample: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(sample, dict_type=zstandard.DICT_TYPE_RAWCONTENT)


@cache
def _decoder(type_: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(type_)


def decode(data: bytes, type_: type[T]) -> T:
    value: T = _decoder(type_).decode(data)  # type: ignore[arg-type]
    return value


def pack(value: object) -> bytes:
    return compress(encode(value))


def unpack(data: bytes, type_: type[T]) -> T:
    return decode(decompress(data), type_)


def to_card(value: object) -> str:
    """What walks return by the thousand is JSON text, so that one call decodes them all."""
    return _to_json(value).decode()


def from_cards(cards: list[str], type_: type[T]) -> list[T]:
    return msgspec.json.decode(f"[{','.join(cards)}]", type=list[type_])  # type: ignore[valid-type]


def from_card(card: str, type_: type[T]) -> T:
    return msgspec.json.decode(card, type=type_)
