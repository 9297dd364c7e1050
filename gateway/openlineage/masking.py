"""Replaces secrets in an event with `***`, and alters nothing else."""

import re
from typing import Any

from pydantic_core import SchemaValidator, core_schema

MASK = "***"

# A credential's name ends in one of these, so `secretName` and `token_count` are left alone.
_CREDENTIAL = (
    r"(?:pass(?:word|wd|phrase)|pwd|secret|token|(?:api|access|private|secret|account)[-_. ]?key"
    r"|authorization|sasl[._]jaas[._]config)"
)
_CREDENTIAL_NAME = re.compile(
    _CREDENTIAL + r"(?:[-_.]?(?:id|value|text|base64))?$|\.account\.key\.|(?:^|[-_.])pass$", re.IGNORECASE
)
_URL_PASSWORD = re.compile(r"""(://[^\s/:?#;"'<>]*:)[^\s/?#"'<>]+(?=@)""")
_ORACLE_PASSWORD = re.compile(r"(jdbc:oracle:\w+:[^\s/:@]{1,256}/)[^\s@]{1,256}(?=@)", re.IGNORECASE)
# As in `?password=x`, `;PWD={x}` or `host=h password='x'`. SQL such as `password = :p` has spaces.
_ADDRESS = re.compile(r"""(?:://|jdbc:)[^\s"'<>]+""", re.IGNORECASE)
_PARAMETER = re.compile(rf"([?&;:,(][\w.-]{{0,64}}?{_CREDENTIAL}=)(?:\{{[^{{}}]*\}}|[^&;]+)", re.IGNORECASE)
_CONNECTION_STRING = re.compile(r"(;\s*(?:password|pwd|accountkey)=)(?:\{[^{}]*\}|[^;]+)", re.IGNORECASE)

# Run by pydantic's regular expression engine, which seeks all of these in one pass; `re` is 20 times slower.
_HINT = SchemaValidator(
    core_schema.str_schema(pattern=rf'(?i){_CREDENTIAL}|pass"|jdbc:oracle|://[^/"@]*:[^/"]*@')
)

# In these facets, the keys under this field are names of columns.
_COLUMN_MAPS = {"columnLineage": "fields", "lineage": "fields"}


def may_hold_secret(text: bytes) -> bool:
    """A quick look at JSON text, which spares most events the walk."""
    return _HINT.isinstance_python(text)


def mask_text(text: str) -> str:
    if "@" in text:
        text = _ORACLE_PASSWORD.sub(rf"\1{MASK}", _URL_PASSWORD.sub(rf"\1{MASK}", text))
    if "=" in text:
        text = _ADDRESS.sub(lambda address: _PARAMETER.sub(rf"\1{MASK}", address[0]), text)
        text = _CONNECTION_STRING.sub(rf"\1{MASK}", text)
    return text


def mask(value: Any, parent: str = "") -> Any:
    if isinstance(value, str):
        return mask_text(value)
    if isinstance(value, list):
        return [mask(item, parent) for item in value]
    if not isinstance(value, dict):
        return value
    masked: dict[str, Any] = {}
    for key, item in value.items():
        if isinstance(item, dict) and (key == "columnMetrics" or _COLUMN_MAPS.get(parent) == key):
            masked[key] = {column: mask(about) for column, about in item.items()}
        elif item and isinstance(item, str) and (_CREDENTIAL_NAME.search(key) or _is_variable(value, key)):
            masked[key] = MASK
        else:
            masked[mask_text(key)] = mask(item, key)
    return masked


def _is_variable(pair: dict[str, Any], key: str) -> bool:
    """Whether this is the value of a `{name, value}` or `{key, value}` pair named like a credential."""
    names = (pair.get("name"), pair.get("key")) if key == "value" else ()
    return any(isinstance(name, str) and _CREDENTIAL_NAME.search(name) for name in names)
