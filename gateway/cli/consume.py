"""`lineage-gateway consume`."""

import asyncio
import signal
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer
import uvloop

from gateway import metrics
from gateway.cli.database import DataDir, database
from gateway.kafka.consumer import Consumer
from gateway.kafka.dead_letters import DeadLetters
from gateway.kafka.lag import Lag
from gateway.kafka.properties import read_properties
from gateway.kafka.source import Source
from gateway.logs import configure_logs
from gateway.process import collect_seldom, stopping_on_sigterm
from gateway.service import open_service
from gateway.settings import Settings, load_settings
from graph_store.address import Address
from graph_store.errors import SetupError

_GROUP = "lineage-gateway"


def command(
    bootstrap_servers: Annotated[
        str, typer.Option(envvar="GATEWAY_KAFKA_BOOTSTRAP_SERVERS", help="Brokers, as host:port,host:port.")
    ],
    topic: Annotated[list[str], typer.Option(envvar="GATEWAY_KAFKA_TOPIC", help="A topic. Repeatable.")],
    group: Annotated[
        str | None,
        typer.Option(envvar="GATEWAY_KAFKA_GROUP", help="Its members share the work.", show_default=_GROUP),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(envvar="GATEWAY_KAFKA_CONFIG", help="A file of librdkafka's settings, as name=value."),
    ] = None,
    dead_letter_topic: Annotated[
        str | None, typer.Option(envvar="GATEWAY_KAFKA_DEAD_LETTER_TOPIC", help="Gets the rejected messages.")
    ] = None,
    metrics_port: Annotated[
        int | None,
        typer.Option(envvar="GATEWAY_METRICS_PORT", min=1, max=65535, help="Serves metrics on GATEWAY_HOST."),
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Store the OpenLineage events of Kafka topics, until stopped."""
    settings = load_settings(data_dir=data_dir)
    configure_logs(settings)
    topics = [name.strip() for names in topic for name in names.split(",") if name.strip()]
    if dead_letter_topic in topics:
        raise SetupError("--dead-letter-topic is also a --topic, so a bad message would go round for ever.")
    properties = (read_properties(config) if config else {}) | {"bootstrap.servers": bootstrap_servers}
    membership = {"group.id": group or properties.get("group.id", _GROUP)}
    with stopping_on_sigterm(), ExitStack() as stack:
        source = stack.enter_context(Source(properties | membership, topics))
        dead_letters = DeadLetters(properties, dead_letter_topic) if dead_letter_topic else None
        if metrics_port:
            lag = stack.enter_context(closing(Lag(properties | membership)))
            metrics.CONSUMER_LAG.set_function(lambda: lag.of(source.partitions))
            stack.enter_context(metrics.served(settings.host, metrics_port))
        address = stack.enter_context(database(settings, share=True))
        uvloop.run(_consume(settings, address, source, dead_letters))


async def _consume(
    settings: Settings, address: Address, source: Source, dead_letters: DeadLetters | None
) -> None:
    async with open_service(settings, address) as service:
        consumer = Consumer(service, source, dead_letters)
        for each in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(each, consumer.stop)
        collect_seldom()
        await consumer.run()
    typer.echo("Stopped: " + ", ".join(f"{count:,} {what}" for what, count in consumer.counts.items()) + ".")
