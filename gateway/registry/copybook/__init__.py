"""Reads a COBOL copybook: lines become words, words entries, and entries a record of Spark types."""

from gateway.registry.copybook.layouts import read_entries
from gateway.registry.copybook.records import build_record
from gateway.registry.structure import DataType


def read(text: str) -> DataType:
    return build_record(read_entries(text))
