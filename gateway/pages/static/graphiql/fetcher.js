// Sends GraphiQL's operations to the page's own URL: by POST, or over graphql-transport-ws.

import { askForToken, authorization, fetchWithToken } from "../token.js";

const ENDPOINT = location.origin + location.pathname;
const CLOSED_FOR_TOKEN = [4401, 4403];

export function fetcher(request, { headers = {}, documentAST } = {}) {
  const operation = documentAST?.definitions.find(
    ({ kind, name }) =>
      kind === "OperationDefinition" && (!request.operationName || name?.value === request.operationName),
  );
  return operation?.operation === "subscription" ? subscription(request, headers) : post(request, headers);
}

function failure(message) {
  return { errors: [{ message }] };
}

async function post(request, headers) {
  let response;
  try {
    response = await fetchWithToken(ENDPOINT, {
      method: "POST",
      headers: { "Content-Type": "application/json", Accept: "application/json", ...headers },
      body: JSON.stringify(request),
    });
  } catch (error) {
    return failure(`Cannot reach the gateway: ${error.message}`);
  }
  const text = await response.text();
  try {
    return JSON.parse(text);
  } catch {
    return failure(`The gateway answered ${response.status}: ${text}`);
  }
}

/** An observable, which GraphiQL's stop button unsubscribes from. */
function subscription(request, headers) {
  return {
    subscribe(observer) {
      let socket;
      const send = (message) => socket.send(JSON.stringify(message));
      const unsubscribe = () => {
        socket.onmessage = socket.onclose = null;
        socket.close(1000);
      };
      const end = (last) => {
        unsubscribe();
        if (last) observer.next(last);
        observer.complete();
      };
      const connect = () => {
        socket = new WebSocket(ENDPOINT.replace(/^http/, "ws"), "graphql-transport-ws");
        socket.onopen = () => send({ type: "connection_init", payload: { ...authorization(), ...headers } });
        socket.onmessage = ({ data }) => {
          const { type, payload } = JSON.parse(data);
          if (type === "connection_ack") send({ type: "subscribe", id: "1", payload: request });
          else if (type === "ping") send({ type: "pong" });
          else if (type === "next") observer.next(payload);
          else if (type === "error") end({ errors: payload });
          else if (type === "complete") end();
        };
        socket.onclose = async ({ code, reason }) => {
          if (CLOSED_FOR_TOKEN.includes(code) && (await askForToken())) connect();
          else end(failure(`The subscription's connection closed: ${reason || code}`));
        };
      };
      connect();
      return { unsubscribe };
    },
  };
}
