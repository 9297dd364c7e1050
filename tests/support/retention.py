"""Short ways to set, preview and apply retention, and to purge."""

from datetime import UTC, datetime, timedelta

from tests.support.events import NAMESPACE, ref
from tests.support.questions import unwrapped

ALL = {"all": True}
COUNTS = "versionCount runCount eventCount describedRecords describedBytes"
SET = """mutation ($scopes: [RetentionScope!]!, $policy: RetentionPolicyInput!) {
  setRetentionPolicy(scopes: $scopes, policy: $policy) { olderThan keepLast document effectiveAt }
}"""
APPLY = f"""mutation ($scopes: [RetentionScope!]!, $max: Long) {{
  applyRetention(scopes: $scopes, maxItems: $max) {{ {COUNTS} }}
}}"""
PREVIEW = """query ($scopes: [RetentionScope!]!, $policy: RetentionPolicyInput) {
  retentionPreview(scopes: $scopes, policy: $policy) {
    versions(first: 1000) { totalCount nodes { id } } runs(first: 1000) { totalCount nodes { id runId } }
    eventCount describedRecords describedBytes
  }
}"""
PURGE = "mutation ($id: ID!, $name: String!) { purge(id: $id, confirmName: $name) }"

_NOW = datetime.now(UTC)


def ago(days):
    return _NOW - timedelta(days=days)


def of_job(name, namespace=NAMESPACE):
    return {"job": ref(name, namespace)}


def of_dataset(name, namespace=NAMESPACE):
    return {"dataset": ref(name, namespace)}


class Keeper:
    """With no scope given, everything is meant."""

    def __init__(self, gateway):
        self._gateway = gateway

    def set(self, *scopes, document=None, **rule):
        policy = {"document": document} if document else {"rule": rule}
        return self._gateway.query(SET, scopes=scopes or [ALL], policy=policy)["setRetentionPolicy"][0]

    def remove(self, *scopes):
        document = "mutation ($scopes: [RetentionScope!]!) { removeRetentionPolicy(scopes: $scopes) }"
        return unwrapped(self._gateway.query(document, scopes=scopes or [ALL]))

    def preview(self, *scopes, **rule):
        policy = {"rule": rule} if rule else None
        return self._gateway.query(PREVIEW, scopes=scopes or [ALL], policy=policy)["retentionPreview"]

    def apply(self, *scopes):
        return self._gateway.query(APPLY, scopes=scopes or [ALL])["applyRetention"]

    def sweep(self, **rule):
        self.set(**rule)
        return self.apply()

    def hide(self, kind, name, namespace=NAMESPACE):
        """Returns the id."""
        if kind == "namespace":
            document, it = "mutation ($it: String!) { deleteNamespace(name: $it) { id } }", name
        else:
            document = f"mutation ($it: Ref!) {{ delete{kind.title()}({kind}: $it) {{ id }} }}"
            it = ref(name, namespace)
        return unwrapped(self._gateway.query(document, it=it))

    def purge(self, kind, name, namespace=NAMESPACE):
        assert self._gateway.query(PURGE, id=self.hide(kind, name, namespace), name=name) == {"purge": True}

    def stored(self):
        """How many nodes of each label the store has, which no field tells; not those of subscriptions."""
        statement = """
        MATCH (n) WHERE NOT n:Format UNWIND labels(n) AS label
        WITH label, count(*) AS count RETURN collect([label, count])
        """
        counts = self._gateway.call(self._gateway.service.database.run(statement))
        return {label: count for label, count in counts if "Transition" not in label}
