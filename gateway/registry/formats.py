"""Turns an upload in any of the three formats into a schema, and tells the formats apart."""

import re
from enum import StrEnum
from typing import Any

from gateway.registry import copybook, json_document, spark
from gateway.registry.faults import MAX_BYTES, TOO_LARGE, Fault, quote
from gateway.registry.structure import DataType, ParsedSchema, describe
from graph_store.errors import BadInput
from graph_store.model.registry import Upload


class SchemaFormat(StrEnum):
    SPARK_STRUCT = "SPARK_STRUCT"
    AVRO = "AVRO"
    COBOL_COPYBOOK = "COBOL_COPYBOOK"


_TITLES = {
    SchemaFormat.SPARK_STRUCT: "Spark StructType JSON",
    SchemaFormat.AVRO: "an Avro schema",
    SchemaFormat.COBOL_COPYBOOK: "a COBOL copybook",
}
_EXTENSIONS = {
    ".avsc": SchemaFormat.AVRO,
    ".avsc.json": SchemaFormat.AVRO,
    ".json": SchemaFormat.SPARK_STRUCT,
    ".cpy": SchemaFormat.COBOL_COPYBOOK,
    ".cob": SchemaFormat.COBOL_COPYBOOK,
    ".cbl": SchemaFormat.COBOL_COPYBOOK,
    ".copybook": SchemaFormat.COBOL_COPYBOOK,
}
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_COBOL_ENTRY = re.compile(r"\b[0-9][0-9]?\s++[\w:-]++\s++PIC(TURE)?\s", re.IGNORECASE)


def format_of_file(file_name: str) -> SchemaFormat:
    for extension, schema_format in _EXTENSIONS.items():
        if file_name.lower().endswith(extension):
            return schema_format
    raise BadInput(
        f"Cannot tell the format of {quote(file_name)}, which ends in none of {', '.join(_EXTENSIONS)}. "
        f"Name its format: {', '.join(SchemaFormat)}."
    )


def parse(format: SchemaFormat, content: str) -> ParsedSchema:
    """The schema that `content` declares; BadInput, with the place and the cause, if there is none."""
    text = _text(content)
    try:
        root = _read(format, text)
    except BadInput:
        actual = _apparent_format(text)
        if actual is None or actual == format:
            raise
        raise BadInput(
            f"This looks like {_TITLES[actual]}, not {_TITLES[format]}. Use format {actual}."
        ) from None
    if not root.members:
        raise BadInput("The schema has no fields.")
    return describe(root)


def read_upload(format: SchemaFormat, content: str, file_name: str | None) -> Upload:
    parsed = parse(format, content)
    return Upload(format.value, file_name, content, parsed.fields, parsed.spark_struct)


def plain_text(content: str) -> str:
    """Without what only tells the system that it was saved on."""
    return content.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _text(content: str) -> str:
    if len(content) > MAX_BYTES or len(content.encode(errors="replace")) > MAX_BYTES:
        raise BadInput(TOO_LARGE)
    text = plain_text(content)
    if stray := _NOT_TEXT.search(text):
        line = text.count("\n", 0, stray.start()) + 1
        raise Fault(line, f"{stray[0]!r} is not text; upload the schema itself, saved as UTF-8")
    if not text.strip():
        raise BadInput("The schema is empty.")
    return text


def _read(schema_format: SchemaFormat, text: str) -> DataType:
    if schema_format == SchemaFormat.COBOL_COPYBOOK:
        return copybook.read(text)
    if schema_format == SchemaFormat.SPARK_STRUCT:
        return spark.read(json_document.load(text))
    from gateway.registry import avro  # so that a gateway that never reads Avro never loads fastavro

    return avro.read(json_document.load(text))


def _apparent_format(text: str) -> SchemaFormat | None:
    try:
        document: Any = json_document.load(text)
    except BadInput:
        is_copybook = not text.lstrip().startswith(("{", "[")) and _COBOL_ENTRY.search(text)
        return SchemaFormat.COBOL_COPYBOOK if is_copybook else None
    match document:
        case {"type": "struct"}:
            return SchemaFormat.SPARK_STRUCT
        case {"type": "record" | "error"}:
            return SchemaFormat.AVRO
    return None
