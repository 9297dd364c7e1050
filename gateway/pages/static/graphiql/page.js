import { fetcher } from "./fetcher.js";
import { prepareTabs, titleExamples } from "./tabs.js";

const examples = await (await fetch("static/examples.json")).json();
prepareTabs(examples, new URLSearchParams(location.search));
// The link has become a tab; a reload should keep the user's edits to it, not open it again.
history.replaceState(null, "", location.pathname);

ReactDOM.createRoot(document.getElementById("graphiql")).render(
  React.createElement(
    GraphiQL,
    { fetcher, onTabChange: ({ tabs }) => titleExamples(tabs, examples) },
    React.createElement(GraphiQL.Logo, null, "lineage-gateway"),
  ),
);
