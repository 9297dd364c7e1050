"""The settings of the Kafka clients, which are librdkafka's."""

import logging
from pathlib import Path
from typing import Any, TypeVar

from confluent_kafka import Consumer, KafkaException, Producer

from graph_store.errors import SetupError

Client = TypeVar("Client", Consumer, Producer)
Properties = dict[str, Any]


def read_properties(file: Path) -> Properties:
    """Lines of `name=value`. They hold passwords, so an error never quotes one."""
    try:
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SetupError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SetupError(f"{file} is not UTF-8 text. Save it as that.") from None
    properties = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith("#"):
            name, equals, value = line.partition("=")
            if not equals or not line.replace("\t", " ").isprintable():
                raise SetupError(f"Line {number} of {file} is not UTF-8 text of the form name=value.")
            properties[name.strip().lower()] = value.strip()
    return properties


def make_client(kind: type[Client], properties: Properties) -> Client:
    try:
        return kind({"client.id": "lineage-gateway", **properties, "logger": logging.getLogger("kafka")})
    except KafkaException as error:
        raise SetupError(f"The Kafka settings are not valid: {error.args[0].str()}") from None
    except (TypeError, ValueError) as error:
        raise SetupError(f"The Kafka settings are not valid: {error}") from None
