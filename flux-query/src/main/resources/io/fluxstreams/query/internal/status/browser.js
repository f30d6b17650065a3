// The table browser: the choice of what to show, which lives in the URL's fragment, and the application's condition.

import {$, capitalize, html, markCurrent, plural, setChildren, setText} from "../page/dom.js";
import {STALE, Trouble, isStale, onStaleChange, poll, request} from "../page/polling.js";
import {showNoTable, showTable} from "./table-view.js";
import {drawTopology} from "./topology.js";

/** A route beside this page. It gets the page's own parameters too, which may be credentials. */
function route(path, parameters = {}) {
  const url = new URL(path + location.search, location.href);
  Object.entries(parameters).forEach(([name, value]) => url.searchParams.set(name, value));
  return url;
}

// ---- The choice of view, table and keys

let tables;
let chosen;

function choose() {
  const wanted = new URLSearchParams(location.hash.slice(1)), drawing = wanted.has("topology");
  $("table").hidden = drawing;
  $("drawing").hidden = !drawing;
  markCurrent($("views"), link => link === $(drawing ? "to-topology" : "to-rows"));
  if (!drawing) $("to-rows").href = location.hash || "#";
  if (!tables) return;

  const name = wanted.get("table") ?? tables[0]?.name, table = tables.find(each => each.name === name);
  markCurrent($("tables"), link => !drawing && link.dataset.name === name);
  const match = wanted.has("key") ? "key" : "prefix", text = wanted.get(match) ?? "";
  const choice = JSON.stringify([name, table?.kind, match, text]);
  if (drawing || choice === chosen) return;
  chosen = choice;
  $("match").value = match;
  $("filter").value = text;
  if (table) showTable(table, route(`tables/${encodeURIComponent(name)}/changes`, text ? {[match]: text} : {}));
  else if (name !== undefined) showNoTable(name, "Not found", "No table of this name is exposed to you. Choose one from the list.");
  else showNoTable("", "", "No table is exposed to you. An application names them with QueryOptions.expose.");
}

function showTables(listed) {
  if (JSON.stringify(listed) === JSON.stringify(tables)) return;
  tables = listed;
  setChildren($("tables"), tables.map(({name, kind, indexOf, partitions}) =>
    html("a", {href: "#" + new URLSearchParams({table: name}), "data-name": name},
      name, html("small", {}, `${indexOf ? "index of " + indexOf : kind}, ${plural(partitions, "partition")}`))));
  choose();
}

let typing;
function filterSoon() {
  clearTimeout(typing);
  typing = setTimeout(() => {
    const wanted = new URLSearchParams({table: $("name").textContent, [$("match").value]: $("filter").value});
    history.replaceState(null, "", "#" + wanted);
    choose();
  }, 200);
}

// ---- The application

const MAX_LAGS = 5;

let health;

function showState() {
  if (!health) return;
  const {status, state = status, stalled, disconnected} = health;
  const trouble = disconnected ? "no broker" : stalled ? "stalled" : "";
  const unknown = isStale() && !trouble && state !== "FAILED" && state !== "STOPPED";
  setText($("state"), unknown ? "Unknown" : capitalize(state) + (trouble && ", " + trouble));
  $("state").className = unknown || trouble || state === "FAILED" ? "bad" : status === "UP" && state !== "PAUSED" ? "good" : "wait";
}

function showDiagnosis({failure, stalls = []}) {
  const entry = (cause, where, detail) =>
    html("div", {}, html("span", {class: "pill bad"}, cause), html("b", {}, where), html("p", {}, detail));
  const entries = failure ? [entry("Failed", "This instance has stopped", failure)]
    : stalls.map(({task, topic, partition, operator, cause, detail}) =>
      entry(capitalize(cause), `Task ${task} is stalled on ${topic}, partition ${partition}${operator ? `, in ${operator}` : ""}`, detail));
  setChildren($("diagnosis"), entries);
  $("diagnosis").hidden = entries.length === 0;
}

function showHealth(answer) {
  health = answer;
  const {state, stalled, disconnected, lag, lags = [], restores = []} = health;
  showState();
  showDiagnosis(health);
  const behind = lags.filter(each => each.lag > 0).sort((a, b) => b.lag - a.lag).slice(0, MAX_LAGS);
  setChildren($("lags"), behind.map(each =>
    html("small", {}, html("span", {}, `${each.topic}, partition ${each.partition}`), html("span", {}, each.lag.toLocaleString("en")))));
  setText($("lag"), lag === undefined ? "unknown" : plural(lag, "record"));
  setChildren($("restores"), restores.map(({store, partition, done, total}) => html("div", {},
    `${store}, partition ${partition}`,
    html("progress", {value: done, max: total}),
    html("small", {}, `${done.toLocaleString("en")} of ${plural(total, "offset")} restored`))));
  if (state === "FAILED" || state === "STOPPED") throw new Trouble(`The application has ${state.toLowerCase()}. ${STALE}`);
  if (disconnected) throw new Trouble(`The application cannot reach Kafka. ${STALE}`);
  if (stalled) throw new Trouble(`The application has input that it is not processing. ${STALE}`);
}

function showInstances(instances) {
  const held = (role, byTable) => Object.entries(byTable).filter(([, partitions]) => partitions.length > 0)
    .map(([table, partitions]) => html("small", {}, `${table}: ${role} ${partitions.join(", ")}`));
  setChildren($("instances"), instances.map(({id, address, local, active, standby}) => html("div", {title: id},
    (address ?? id) + (local ? " (this one)" : ""), ...held("owns", active), ...held("standby for", standby))));
}

/** Each description has its own loop: /tables waits for a start that /health reports. */
function describe(path, everyMs, show) {
  poll(everyMs, async signal => {
    const {response, text} = await request(route(path), {signal});
    const type = response.headers.get("Content-Type");
    if (response.ok || (response.status === 503 && type === "application/json")) return show(JSON.parse(text));
    throw new Trouble(type === "application/problem+json"
      ? JSON.parse(text).detail
      : `The server answered with status ${response.status}. ${STALE}`);
  });
}

$("filter").addEventListener("input", filterSoon);
$("match").addEventListener("change", filterSoon);
addEventListener("hashchange", choose);
onStaleChange(showState);
choose();
describe("health/ready", 1000, showHealth);
describe("instances", 2000, showInstances);
describe("topology", 30000, topology => drawTopology($("graph"), topology));
describe("tables", 10000, showTables);
