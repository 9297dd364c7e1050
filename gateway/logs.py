"""What the long-running commands write to standard error: lines of text, or of JSON."""

import json
import logging
from datetime import UTC, datetime

from gateway.settings import Settings


class JsonLines(logging.Formatter):
    """A record's `extra={"facts": {...}}` become keys of their own."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "facts", {}),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def configure_logs(settings: Settings) -> None:
    handler = logging.StreamHandler()
    as_text = logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    handler.setFormatter(JsonLines() if settings.log_format == "json" else as_text)
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.captureWarnings(True)
    for package in ("gateway", "graph_store"):
        logging.getLogger(package).setLevel(logging.INFO)
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)  # outages are told as UNAVAILABLE
