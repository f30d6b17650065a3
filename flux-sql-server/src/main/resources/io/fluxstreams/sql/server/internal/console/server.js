// The server's REST API. The browser sends the credentials with which it got the page.

import {items, members} from "/io/fluxstreams/query/js/client.js";

const SILENCE_MS = 35_000; // Three heartbeats have been missed.

/** The server has refused, and `error` is its document. Any other failure of a call is that of the connection. */
export class Refusal extends Error {
  constructor(error) {
    super(error.message);
    this.error = error;
    this.status = Math.floor(error.error_code / 100);
  }
}

/** A route beside this page. The page's own address may hold a password, which fetch would refuse. */
export const route = path => new URL(path, location.origin + location.pathname);

async function call(path, options) {
  const response = await fetch(route(path), {cache: "no-store", ...options});
  if (response.ok) return response;
  const error = await response.json().catch(() => null);
  throw new Refusal(error?.error_code ? error
    : {error_code: response.status * 100, message: `The server answered with status ${response.status}.`});
}

const post = (path, body, accept, signal) =>
  call(path, {method: "POST", headers: {"Content-Type": "application/json", Accept: accept}, body: JSON.stringify(body), signal});

export const serverInfo = async signal => (await (await call("info", {signal})).json()).KsqlServerInfo;

/** Runs statements that give no rows, and gives their entities. */
export const execute = async (ksql, signal) => (await post("ksql", {ksql}, "application/json", signal)).json();

/**
 * Runs a query, and gives each line of its answer to `onEvent`, until the one that ends it. A `key` and a `row` are lists
 * of JSON texts, so that numbers keep their digits.
 */
export async function query(request, signal, onEvent) {
  const response = await post("query-stream", request, "application/vnd.flux.events.v1+ndjson", signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let unfinished = ""; ;) {
    const silence = setTimeout(() => reader.cancel(), SILENCE_MS);
    const {value, done} = await reader.read().finally(() => clearTimeout(silence));
    signal.throwIfAborted();
    if (done) throw new Error("The answer was cut off");
    const lines = value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const line of lines) {
      const {key, row} = members(line);
      const event = key || row ? {key: key && items(key), row: row && items(row)} : JSON.parse(line);
      if (event.error) throw new Refusal(event.error);
      onEvent(event);
      signal.throwIfAborted();
      if (event.end) return;
    }
  }
}
