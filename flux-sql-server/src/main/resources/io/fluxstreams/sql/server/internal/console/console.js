// The SQL console: the lists of what the server has, and the choice of one, which lives in the URL's fragment.
//
// Any site can link here, so the fragment never holds SQL. A name in it is only looked up in the lists.

import {$, html, markCurrent, setChildren, setText, shorten} from "/io/fluxstreams/query/internal/page/dom.js";
import {STALE, Trouble, poll, request} from "/io/fluxstreams/query/internal/page/polling.js";
import {linkTo, showMessage, showQuery, showSource, stateOf} from "./details.js";
import {replaceText} from "./editor.js";
import {showError} from "./result.js";
import {noteQueries, run, stop} from "./runner.js";
import {Refusal, execute, route, serverInfo} from "./server.js";
import {quoted, typed} from "./sql-text.js";

let canWrite = false;

/** What the button of the details does. */
let action;

function choice() {
  const wanted = new URLSearchParams(location.hash.slice(1)), kind = ["source", "query"].find(each => wanted.has(each));
  return kind && {kind, name: wanted.get(kind), link: linkTo(kind, wanted.get(kind))};
}

function markChoice() {
  const link = choice()?.link;
  for (const id of ["streams", "tables", "queries"]) markCurrent($(id), entry => entry.getAttribute("href") === link);
}

function choose() {
  const chosen = choice();
  $("details").hidden = !chosen;
  $("result").hidden = Boolean(chosen);
  markChoice();
  if (!chosen) return;
  showMessage(chosen.name, "", "quiet", "Loading…");
  $("details").scrollIntoView();
  refresh();
}

function closeDetails() {
  if (choice()) location.hash = "";
  choose();
}

function runScript() {
  closeDetails();
  run(refresh);
}

// ---- What the server has

/** Changes the links in place, so that one keeps the focus while its lag moves. */
function showList(id, kind, entries) {
  const list = $(id), old = new Map([...list.children].map(link => [link.getAttribute("href"), link]));
  const links = entries.map(([name, ...about]) => {
    const link = old.get(linkTo(kind, name)) ?? html("a", {href: linkTo(kind, name)});
    setChildren(link, [html("b", {}, name), html("small", {}, ...about)]);
    return link;
  });
  if (links.length !== old.size || links.some((link, i) => link !== list.children[i])) list.replaceChildren(...links);
}

function queryEntry(query) {
  const [state, tone] = stateOf(query);
  const detail = query.queryType === "PUSH" ? shorten(query.queryString, 40) : `lag ${query.lag.toLocaleString("en")}`;
  return [query.id, html("span", {class: tone}, state), ` · ${detail}`];
}

async function showDetails(chosen, sources, queries, signal) {
  const {kind, name} = chosen;
  const listed = kind === "source" ? sources.find(each => each.name === name) : queries.find(each => each.id === name);
  if (!listed) return showMessage(name, "Not found", "bad", `The server has no ${kind === "source" ? "stream or table" : "query"} of this name.`);
  if (listed.queryType === "PUSH") return showQuery(listed);
  const [entity] = await execute(`${kind === "source" ? "DESCRIBE" : "EXPLAIN"} ${quoted(name)};`, signal).catch(error => {
    if (error.status !== 400) throw error;
    return [{refusal: error.message}];
  });
  if (choice()?.link !== chosen.link) return;
  const {refusal, sourceDescription, queryDescription} = entity;
  if (refusal) {
    showMessage(name, "Failed", "bad", refusal);
  } else if (sourceDescription) {
    showSource(sourceDescription);
    action = () => {
      replaceText(`SELECT * FROM ${typed(name)} EMIT CHANGES;`);
      runScript();
    };
  } else {
    showQuery(queryDescription, canWrite);
    action = () => execute(`${queryDescription.state === "PAUSED" ? "RESUME" : "PAUSE"} ${quoted(name)};`).then(refresh, error => {
      stop();
      closeDetails();
      showError("Failed", error instanceof Refusal ? error.message : "No answer came from the server.");
    });
  }
}

async function askCatalog(signal) {
  const [info, [{streams}, {tables}, {queries}]] =
    await Promise.all([serverInfo(signal), execute("SHOW STREAMS; SHOW TABLES; SHOW QUERIES;", signal)]);
  canWrite = info.canWrite;
  setText($("server"), [`Service ${info.ksqlServiceId}`, info.user, !canWrite && "read only"].filter(Boolean).join(" · "));
  const entry = ({name, topic, valueFormat, isWindowed}) => [name, `${valueFormat}${isWindowed ? ", windowed" : ""} · ${topic}`];
  showList("streams", "source", streams.map(entry));
  showList("tables", "source", tables.map(entry));
  showList("queries", "query", queries.map(queryEntry));
  markChoice();
  noteQueries(queries);
  if (choice()) await showDetails(choice(), [...streams, ...tables], queries, signal);
}

// The catalog waits for brokers that are away, so the health has a loop of its own, and its word comes first.
poll(2000, async signal => {
  const {response, text} = await request(route("healthcheck"), {signal});
  if (response.ok) return;
  const {details, message} = JSON.parse(text);
  throw new Trouble(`${message ?? (details.kafka.isHealthy ? "The server cannot read its catalog." : "The server cannot reach Kafka.")} ${STALE}`);
});
const refresh = poll(2000, signal => askCatalog(signal).catch(error => {
  throw new Trouble(error instanceof Refusal ? `${error.message} ${STALE}` : `Disconnected from the server. ${STALE} Trying again…`);
}));

// The second click of a double click, or a key that is held, must not insert a row twice.
$("run").addEventListener("click", event => event.detail < 2 && runScript());
$("sql").addEventListener("keydown", event => {
  if (event.key === "Escape") stop();
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  if (!event.repeat) runScript();
});
$("stop").addEventListener("click", () => stop());
$("action").addEventListener("click", () => action());
$("close").addEventListener("click", closeDetails);
addEventListener("hashchange", choose);
choose();
