"""The mutations that no other row covers. Each is made once for each of some jobs, in this order."""

from benchmarks.connection import Connection, decode
from benchmarks.fields import requests
from benchmarks.row import QUERY_GROWTH, Part, Phase, Row
from benchmarks.servers.process import Server
from benchmarks.stage import Stage
from benchmarks.timing import Figure, percentiles, timed

_ALIAS = '{namespace: "aliases", name: $tableName}'
_SCOPES = "scopes: [{job: $job}, {dataset: $table}]"
_REGISTRATION = '{dataset: $table, schemaName: $tableName, rawPath: "/raw", publishPath: "/out"}'
_HIDE_TABLE = "deleteDataset(dataset: $table) { id }"

# Each is the root fields that set the scene, and then the one that is timed.
_MUTATIONS = {
    "Ingesting a run by GraphQL": ["ingestEvents(events: $laterRun) { accepted }"],
    "Describing a table": ['setDescription(id: $tableId, description: "Rebuilt nightly.") { id }'],
    "Removing a tag": [
        'addTag(id: $tableId, key: "old") { id }',
        'removeTag(id: $tableId, key: "old") { id }',
    ],
    "Linking an alias": [
        f'ingestEvents(events: [{{eventTime: "2025-03-01T00:00:00Z", dataset: {_ALIAS}}}]) {{ accepted }}',
        f"linkAlias(dataset: $table, alias: {_ALIAS}) {{ id }}",
    ],
    "Unlinking it": [f"unlinkAlias(alias: {_ALIAS}) {{ id }}"],
    "Creating a schema": ["createSchema(name: $tableName) { id }"],
    "Deleting it": ["deleteSchema(name: $tableName) { id }"],
    "Restoring the schema": ["restoreSchema(name: $tableName) { id }"],
    "Registering a table": [f"registerDataset(input: {_REGISTRATION}) {{ id }}"],
    "Hiding a job": ["deleteJob(job: $job) { id }"],
    "Restoring the job": ["restoreJob(job: $job) { id }"],
    "Hiding a table": [_HIDE_TABLE],
    "Restoring the table": ["restoreDataset(dataset: $table) { id }"],
    "Setting a policy": [f"setRetentionPolicy({_SCOPES}, policy: {{rule: {{keepLast: 2}}}}) {{ keepLast }}"],
    "Applying it to a job and its table": [f"applyRetention({_SCOPES}) {{ runCount }}"],
    "Removing the policy": [f"removeRetentionPolicy({_SCOPES})"],
    "Purging a table": [_HIDE_TABLE, "purge(id: $tableId, confirmName: $tableName)"],
}


def _row(name: str, fields: list[str]) -> Row:
    def measure(stage: Stage, server: Server) -> Figure:
        samples: list[float] = []
        with Connection(server.port) as connection:
            for step in [requests(stage, "mutation", field) for field in fields]:
                samples.clear()
                for request in step:
                    sample, answer = timed(connection, request)
                    decode(answer)
                    samples.append(sample)
        return percentiles(samples[1:])  # the first has its statements planned

    return Row(name, measure, growth=QUERY_GROWTH, part=Part.GROWTH, phase=Phase.REMOVES)


ROWS = [_row(name, fields) for name, fields in _MUTATIONS.items()]
