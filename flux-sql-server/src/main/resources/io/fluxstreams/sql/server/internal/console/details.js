// The panel that describes one stream, table or query.

import {$, announce, capitalize, html, plural, setChildren, setText} from "/io/fluxstreams/query/internal/page/dom.js";
import {timeOf} from "/io/fluxstreams/query/internal/page/cells.js";
import {table} from "./reports.js";
import {colored} from "./sql-text.js";

export const linkTo = (kind, name) => "#" + new URLSearchParams({[kind]: name});

/** A query's state in a word, and its color. */
export function stateOf({state, phase, queryType}) {
  if (state === "ERROR") return ["Failed", "bad"];
  if (state === "PAUSED") return ["Paused", "wait"];
  return queryType === "PUSH" ? ["Push query", "quiet"] : [capitalize(phase), phase === "running" ? "good" : "wait"];
}

const links = (kind, names) => names.map(name => html("a", {href: linkTo(kind, name)}, name));
const part = (heading, ...content) => content.length === 0 ? [] : [html("h3", {}, heading), ...content];
const code = sql => html("pre", {class: "code wrapped"}, ...colored(sql));

/** Each fact is a name and its values. One without values is left out. */
const facts = (...all) => html("dl", {}, ...all.filter(fact => fact.length > 1).map(([name, ...values]) =>
  html("div", {}, html("dt", {}, name), html("dd", {}, ...values))));

function show(name, [state, tone], action, content) {
  setText($("name"), name);
  announce($("state"), state);
  $("state").className = `pill ${tone}`;
  announce($("action"), action);
  setChildren($("facts"), content);
}

export const showMessage = (name, state, tone, text) => show(name, [state, tone], "", [html("p", {class: "quiet"}, text)]);

export function showSource(source) {
  const {name, type, topic, partitions, keyFormat, valueFormat, windowType, fields, statement} = source;
  const ids = queries => links("query", queries.map(query => query.id));
  show(name, [capitalize(type), "quiet"], "Watch rows", [
    facts(["Topic", topic], ["Partitions", String(partitions)], ["Key format", keyFormat], ["Value format", valueFormat],
      ["Windows", ...windowType ? [capitalize(windowType)] : []],
      ["Written by", ...ids(source.writeQueries)], ["Read by", ...ids(source.readQueries)]),
    ...part("Columns", table(["Name", "Type", "Role"], fields.map(field => [field.name, field.sqlType, field.type]))),
    ...part("Statement", code(statement)),
  ]);
}

export function showQuery(query, canWrite) {
  const {id, state, lag, restarts, sources, sinks, error, queryErrors = [], queryString, executionPlan} = query;
  if (query.queryType === "PUSH") return show(id, stateOf(query), "", part("Statement", code(queryString)));
  const errors = queryErrors.map(({timestamp, errorMessage}) => `${timeOf(String(timestamp))} UTC\n${errorMessage}`).reverse();
  if (error && !queryErrors.some(each => each.errorMessage === error)) errors.unshift(error);
  show(id, stateOf(query), !canWrite ? "" : state === "PAUSED" ? "Resume" : "Pause", [
    facts(["Lag", plural(lag, "record")], ["Restarts", String(restarts)],
      ["Reads", ...links("source", sources)], ["Writes", ...links("source", sinks)]),
    ...part("Errors on this server", ...errors.map(text => html("pre", {class: "error"}, text))),
    ...part("Statement", code(queryString)),
    ...part("Plan", html("pre", {id: "plan", class: "code"}, executionPlan)),
  ]);
}
