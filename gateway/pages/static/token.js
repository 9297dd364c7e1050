// The caller's token: asked for when the gateway wants one, and kept until the browser tab closes.

const KEY = "lineage-gateway-token";
let asking = null;

export function authorization() {
  const token = sessionStorage.getItem(KEY);
  return token ? { Authorization: `Bearer ${token}` } : {};
}

export function forgetToken() {
  sessionStorage.removeItem(KEY);
}

/** Resolves to whether a token was given. Requests that are refused together share one dialog. */
export function askForToken() {
  asking ??= showDialog().finally(() => (asking = null));
  return asking;
}

/** `fetch` with the token, asking for one for as long as the gateway answers 401 and the user goes on. */
export async function fetchWithToken(url, options = {}) {
  for (;;) {
    const headers = new Headers(options.headers);
    const hasOwnToken = headers.has("Authorization");
    if (!hasOwnToken) Object.entries(authorization()).forEach((header) => headers.set(...header));
    const response = await fetch(url, { ...options, headers });
    if (response.status !== 401 || hasOwnToken || !(await askForToken())) return response;
  }
}

function showDialog() {
  const dialog = document.createElement("dialog");
  dialog.className = "token-dialog";
  dialog.ariaLabel = "Sign in";
  dialog.innerHTML = `
    <form method="dialog">
      <strong></strong>
      <label>Token
        <input type="password" autocomplete="off" required pattern="\\s*(Bearer )?[!-~]+\\s*"
               title="A token has no spaces or accents.">
      </label>
      <button class="primary" value="given">Sign in</button>
      <button value="" formnovalidate>Cancel</button>
    </form>`;
  dialog.querySelector("strong").textContent = sessionStorage.getItem(KEY)
    ? "The gateway did not accept that token."
    : "This gateway needs a token.";
  forgetToken();
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      const given = dialog.returnValue === "given";
      if (given) sessionStorage.setItem(KEY, dialog.querySelector("input").value.trim().replace(/^Bearer /, ""));
      dialog.remove();
      resolve(given);
    };
  });
}
