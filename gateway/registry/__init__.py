"""The schema registry's rules: reading schema files, finding drift, and naming schemas and their paths."""

from gateway.registry.comparison import drift, same_type
from gateway.registry.formats import SchemaFormat, format_of_file, parse, plain_text, read_upload
from gateway.registry.naming import check_schema_name, publish_path_for, raw_path_for
from gateway.registry.structure import ParsedSchema

__all__ = [
    "ParsedSchema",
    "SchemaFormat",
    "check_schema_name",
    "drift",
    "format_of_file",
    "parse",
    "plain_text",
    "publish_path_for",
    "raw_path_for",
    "read_upload",
    "same_type",
]
