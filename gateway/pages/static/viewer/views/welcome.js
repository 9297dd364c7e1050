// What an empty store shows: how to send the first event.

import { h, useMemo } from "../dom.js";
import { Code } from "../parts/code.js";
import { Page, Panel } from "../parts/frames.js";
import { authorization } from "../../token.js";

function curl(base) {
  const token = authorization().Authorization ? `\n  -H "Authorization: Bearer $TOKEN" \\` : "";
  return `curl ${base}/api/v1/lineage \\${token}
  -H 'Content-Type: application/json' -d '{
  "eventType": "COMPLETE",
  "eventTime": "${new Date().toISOString()}",
  "run": {"runId": "0194a6c2-7b10-7c3e-9d41-5f2a8e6b1c07"},
  "job": {"namespace": "example", "name": "clean_orders"},
  "inputs": [{"namespace": "example", "name": "raw_orders"}],
  "outputs": [{"namespace": "example", "name": "orders"}]
}'`;
}

export function Welcome() {
  const base = new URL(".", location.href).href.slice(0, -1);
  const step = (title, words, text) => h(Panel, { title }, h("p.muted.inset", words), h(Code, { text }));
  return h(
    "div.welcome",
    h(
      Page,
      { title: "No lineage yet" },
      h(
        "p.muted",
        "The gateway is ready for OpenLineage events. This page changes when the first one arrives.",
      ),
      step(
        "Send one now",
        "A job that reads one table and writes another.",
        useMemo(() => curl(base), []),
      ),
      step(
        "Connect a producer",
        "For Airflow, dbt and anything else that uses an OpenLineage client.",
        `export OPENLINEAGE_URL=${base}`,
      ),
      step(
        "Or look around first",
        "Start the gateway again with a small made-up company in it.",
        "lineage-gateway serve --demo",
      ),
    ),
  );
}
