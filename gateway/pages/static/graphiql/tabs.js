// GraphiQL's tabs: the examples, then the user's own from earlier visits, then the one that a link asks for.

const PREFIX = "graphiql:";

function sameText(one, other) {
  return one.query === other.query && (one.variables || "") === (other.variables || "");
}

function storedTabs() {
  try {
    const { tabs, activeTabIndex } = JSON.parse(localStorage.getItem(`${PREFIX}tabState`));
    return { own: tabs.filter((tab) => tab.query), active: tabs[activeTabIndex] };
  } catch {
    return { own: [] };
  }
}

/** GraphiQL titles a tab by its operation's name; an example is titled in words until it is edited. */
export function titleExamples(tabs, examples) {
  for (const tab of tabs) tab.title = examples.find(({ query }) => query === tab.query)?.title ?? tab.title;
}

/** Leaves the tabs where GraphiQL reads them at start, since its `defaultTabs` serve a first visit only. */
export function prepareTabs(examples, parameters) {
  const { own, active } = storedTabs();
  const linked = parameters.get("query") && {
    title: "Linked query",
    query: parameters.get("query"),
    variables: parameters.get("variables"),
  };
  const tabs = [...examples, ...own, ...(linked ? [linked] : [])]
    .filter((tab, index, all) => all.findIndex((other) => sameText(tab, other)) === index)
    .map((tab, index) => ({ variables: null, operationName: null, ...tab, id: `${index}`, headers: null, response: null }));
  if (tabs.length === 0) return;

  const wanted = linked || active;
  const activeTabIndex = Math.max(0, tabs.findIndex((tab) => wanted && sameText(tab, wanted)));
  localStorage.setItem(`${PREFIX}tabState`, JSON.stringify({ tabs, activeTabIndex }));
  localStorage.setItem(`${PREFIX}query`, tabs[activeTabIndex].query);
  localStorage.setItem(`${PREFIX}variables`, tabs[activeTabIndex].variables ?? "");
}
