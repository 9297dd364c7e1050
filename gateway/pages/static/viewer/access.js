// What the signed-in caller may do. The gateway enforces it; this only keeps useless buttons off the page.

import { createContext, useContext } from "./dom.js";

const ROLES = ["READER", "EDITOR", "ADMIN"];

export const Caller = createContext(null);

export function useRole(needed) {
  return ROLES.indexOf(useContext(Caller).role) >= ROLES.indexOf(needed);
}
