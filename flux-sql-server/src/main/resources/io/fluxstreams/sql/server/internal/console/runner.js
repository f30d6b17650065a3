// Runs the editor's script: its statements in one request, and then its query, for as long as that lasts.

import {$, plural} from "/io/fluxstreams/query/internal/page/dom.js";
import {pointAt, remember, script, showText} from "./editor.js";
import {MAX_ROWS, changeRow, clearResult, clearRows, showDoubt, showError, showReports, showStatus, startRows} from "./result.js";
import {Refusal, execute, query} from "./server.js";
import {namesIn, only, statementsOf} from "./sql-text.js";

const RETRY_MS = 2_000;

/** The query that is being followed: what aborts it, and the names in its text. */
let current;
let persistent = [];

/** A query's rows stand still while something that writes its sources does, however far upstream. */
export function noteQueries(queries = persistent) {
  persistent = queries;
  const upstream = new Set(current?.names);
  for (const name of upstream) {
    for (const {id, sinks, sources, state} of queries) {
      if (!sinks.includes(name)) continue;
      if (state !== "RUNNING") return showDoubt(`${id}, which writes ${name}, ${state === "PAUSED" ? "is paused" : "has failed"}.`);
      sources.forEach(source => upstream.add(source));
    }
  }
  showDoubt("");
}

function setCurrent(next) {
  current?.controller.abort();
  current = next;
  $("stop").disabled = !next;
  noteQueries();
}

export function stop(note) {
  if (!current) return;
  setCurrent(undefined);
  showStatus("Stopped", "quiet", note);
}

function showRefusal(sql, {message, error}) {
  showError("Failed", message);
  pointAt(sql, error.line, error.column);
}

/** `onChange` is called when the catalog may have changed. */
export async function run(onChange) {
  const {sql, from, to} = script(), statements = statementsOf(sql, from, to);
  if ($("run").disabled || statements.length === 0) return;
  setCurrent(undefined);
  remember();
  showText();
  clearResult();
  const last = statements.at(-1).role === "query" ? statements.pop() : undefined;
  if (statements.some(({role}) => role === "query")) {
    return showError("Not run", "Only the last statement can be a query. Select the part that you want to run.");
  }
  showStatus("Running", "wait");
  const entities = last && statements.every(({role}) => role === "setting") ? [] : await send(sql, statements).finally(onChange);
  if (!entities) return;
  if (!last) {
    const alone = statements.at(-1).role === "setting";
    return showStatus("Done", "good", alone ? "SET and DEFINE hold only for the statements that follow them in the same run." : "");
  }
  await follow(sql, {
    sql: only(sql, [...statements.filter(({role}) => role === "setting"), last]),
    properties: $("earliest").checked ? {"auto.offset.reset": "earliest"} : {},
    commandSequenceNumber: entities.findLast(entity => entity.commandStatus)?.commandSequenceNumber,
  });
}

/** Gives the entities, or nothing after a failure. */
async function send(sql, statements) {
  $("run").disabled = true;
  try {
    const entities = await execute(only(sql, statements));
    showReports(entities);
    return entities;
  } catch (error) {
    if (error instanceof Refusal) {
      showReports(error.error.entities ?? []);
      showRefusal(sql, error);
    } else {
      showError("Disconnected", "No answer came. The statements may have taken effect, so check before you run them again.");
    }
  } finally {
    $("run").disabled = false;
  }
}

/**
 * Only a stored table's changes come with tokens, and can be resumed. A browser has six connections to a server for all
 * its tabs, so such a query gives up its own while the tab is hidden.
 */
async function follow(sql, request) {
  const mine = {controller: new AbortController(), names: namesIn(request.sql)}, {signal} = mine.controller;
  const began = performance.now();
  let kind, token, resumable = false, loading = false, waiting = false, attempt;
  setCurrent(mine);
  document.addEventListener("visibilitychange", () => resumable && document.hidden && attempt.abort(), {signal});

  function onEvent(event) {
    if (event.key || event.row) {
      if (waiting) showStatus("Live", "good");
      waiting = false;
      if (!changeRow(event.key, event.row, !loading)) stop(`This page holds ${plural(MAX_ROWS, "row")}, and there are more. Add a WHERE.`);
    } else if (event.columnNames) {
      if (!kind) startRows(event); else if (!token) clearRows();
      kind = event.kind;
      waiting = kind === "stream" && !$("earliest").checked;
      if (kind !== "pull") showStatus("Live", "good", waiting ? "Waiting for new rows. For earlier ones, run it from the beginning." : "");
    } else if (event.reset || event.ready) {
      loading = event.reset === true;
      if (loading) token = void clearRows();
      showStatus(loading ? "Loading" : "Live", loading ? "wait" : "good");
    } else if (event.token) {
      token = event.token;
      resumable = !mine.names.has("LIMIT"); // The server would count from zero again.
    } else if (event.end) {
      setCurrent(undefined);
      if (kind === "pull") showStatus(`Done in ${Math.round(performance.now() - began).toLocaleString("en")} ms`, "good");
      else showStatus("Ended", "quiet", event.end === "Limit Reached" ? "The query has reached its limit." : "The query was ended on the server.");
    }
  }

  while (!signal.aborted) {
    attempt = new AbortController();
    try {
      const properties = {...request.properties, "flux.resume.token": token};
      if (!resumable || !document.hidden) await query({...request, properties}, AbortSignal.any([signal, attempt.signal]), onEvent);
    } catch (error) {
      if (signal.aborted) return;
      const refused = error instanceof Refusal;
      if (!resumable || (refused && error.status < 502 && error.status !== 429)) {
        setCurrent(undefined);
        return refused ? showRefusal(sql, error) : showError("Disconnected", "The connection was lost, so rows may be missing. Run the query again.");
      }
      showStatus("Reconnecting", "bad", refused ? error.message : "");
    }
    await new Promise(resolve => setTimeout(resolve, RETRY_MS));
  }
}
