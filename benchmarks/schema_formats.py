"""How the time to read a schema grows from 1,000 to 10,000 fields, in each format."""

import gc
import json
import time
from itertools import cycle

from gateway.registry import SchemaFormat, parse

SIZES = (1_000, 10_000)
ROUNDS = 9


def spark(size: int) -> str:
    kinds = zip(range(size), cycle(["string", "long", "decimal(9,2)"]))
    fields = [{"name": f"f{i}", "type": kind, "nullable": True, "metadata": {}} for i, kind in kinds]
    return json.dumps({"type": "struct", "fields": fields}, indent=2)


def avro(size: int) -> str:
    decimal = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    kinds = zip(range(size), cycle([["null", "string"], "long", decimal]))
    fields = [{"name": f"f{i}", "type": kind} for i, kind in kinds]
    return json.dumps({"type": "record", "name": "Row", "fields": fields}, indent=2)


def copybook(size: int) -> str:
    pictures = zip(range(size), cycle(["X(10)", "9(12)", "S9(7)V99 COMP-3"]))
    lines = ["01 ROW.", *(f"    05 F-{i} PIC {picture}." for i, picture in pictures)]
    return "\n".join(f"{number:06} {line:65}ROWCOPY1" for number, line in enumerate(lines))


def milliseconds(schema_format: SchemaFormat, content: str) -> float:
    gc.collect()
    start = time.process_time()
    parse(schema_format, content)
    return (time.process_time() - start) * 1000


def main() -> None:
    for schema_format, write in zip(SchemaFormat, (spark, avro, copybook), strict=True):
        contents = [write(size) for size in SIZES]
        rounds = [[milliseconds(schema_format, content) for content in contents] for _ in range(ROUNDS)]
        small, large = (min(times) for times in zip(*rounds, strict=True))
        print(f"{schema_format:15} {small:6.1f} ms {large:7.1f} ms {large / small:5.1f}x")


if __name__ == "__main__":
    main()
