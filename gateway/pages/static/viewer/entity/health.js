// Whether a dataset can be trusted: failures upstream of it, and its own quality checks.

import { h } from "../dom.js";
import { UNKNOWN } from "../format.js";
import { Panel } from "../parts/frames.js";
import { entityLink, runLink, stateLabel, when } from "../parts/labels.js";
import { Empty, Notice, Query } from "../parts/states.js";
import { LongTable } from "../parts/tables.js";
import { href } from "../router.js";

const HEALTH = `
query Health($id: ID!) {
  node(id: $id) {
    ... on Dataset {
      upstreamFailures {
        nodes { depth run { id state endedAt errorMessage job { __typename namespace name } } }
        truncated
      }
      assertions { name column success at run { id job { name } } }
    }
  }
}`;
const FAILURES = [
  ["Job", ({ run }) => entityLink(run.job)],
  ["Latest run", ({ run }) => runLink(run), "snug"],
  ["Error", ({ run }) => h("span.excerpt", run.errorMessage ?? UNKNOWN)],
  ["Steps away", ({ depth }) => depth, "number"],
  ["Ended", ({ run }) => when(run.endedAt), "snug"],
];
const CHECKS = [
  ["Result", ({ success }) => (success ? stateLabel("COMPLETED", "Passed") : stateLabel("FAILED")), "snug"],
  ["Check", ({ name }) => h("bdi.strong", name)],
  ["Column", ({ column }) => column ?? UNKNOWN],
  ["Checked by", ({ run }) => (run ? h("a", { href: href(["run", run.id]) }, run.job.name) : UNKNOWN)],
  ["When", ({ at }) => when(at), "snug"],
];

export function Health({ entity }) {
  return h(
    Query,
    { query: HEALTH, variables: { id: entity.id } },
    ({ node: { upstreamFailures, assertions } }) => [
      upstreamFailures.truncated &&
        h(Notice, { tone: "warn" }, "Only the nearest part of its upstream was searched."),
      h(
        Panel,
        { title: "Upstream failures" },
        upstreamFailures.nodes.length
          ? h(LongTable, { columns: FAILURES, rows: upstreamFailures.nodes })
          : h(
              Empty,
              { title: "No failure was found upstream" },
              "This looks at the latest run of each job within ten steps.",
            ),
      ),
      h(
        Panel,
        { title: "Quality checks" },
        assertions.length
          ? h(LongTable, {
              columns: CHECKS,
              rows: assertions.toSorted((one, other) => one.success - other.success),
            })
          : h(
              Empty,
              { title: "No checks have been reported" },
              "Tests from dbt or Great Expectations appear here.",
            ),
      ),
    ],
  );
}
