// The address after `#`, which holds all that a view needs: `#/dataset/NAMESPACE/NAME/TAB?depth=2`.

import { useEffect } from "./dom.js";
import { signal } from "./signal.js";

const route = signal(parse());
addEventListener("hashchange", () => route.set(parse()));

function parse() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const params = Object.fromEntries(new URLSearchParams(query));
  try {
    return { path: path.split("/").map(decodeURIComponent), params };
  } catch {
    return { path: [path], params };
  }
}

export const useRoute = route.use;

/** Parameters without a value are left out. */
export function href(path, params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return `#/${path.map(encodeURIComponent).join("/")}${query && `?${query}`}`;
}

export function entityHref({ __typename, namespace, name }, tab, params) {
  return href([__typename.toLowerCase(), namespace, name, ...(tab ? [tab] : [])], params);
}

export function go(address) {
  location.hash = address;
}

/** Adjusts the view in place, so that Back leaves it instead of undoing each click. */
export function setParams(changes) {
  const { path, params } = route.get();
  history.replaceState(null, "", href(path, { ...params, ...changes }));
  route.set(parse());
}

export function useTitle(title) {
  useEffect(() => {
    document.title = `${title} · lineage-gateway`;
  }, [title]);
}
