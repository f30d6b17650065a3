// One table's rows in the grid, kept equal to what its stream of changes says.

import {follow, members} from "../../js/client.js";
import {$, announce, plural, setText} from "../page/dom.js";
import {compareOrders, orderOf, timeOf} from "../page/cells.js";
import {Grid} from "../page/grid.js";
import {isStale, onStaleChange} from "../page/polling.js";

const MAX_ROWS = 2e6;
const MAX_FIELDS = 40;
const UNREADABLE = '"⚠ unreadable"';

// ---- Rows

/** A row keeps only what orders it: its key, or in an index its value. The rest is read when it is needed. */
function parseRow(json) {
  const {key, window} = members(json);
  const order = orderOf(key.startsWith('{"index":') ? members(key).index : key);
  return {id: key + (window ?? ""), key, order, window: window && JSON.parse(window), json};
}

const byKey = (a, b) => compareOrders(a.order, b.order) || compareOrders(a.key, b.key)
  || (a.window ? a.window.start - b.window.start || a.window.end - b.window.end : 0);

/** The cells of a row are asked for one after another, so the last row's parts are kept. */
let last = {};
function partsOf(row) {
  if (last.row !== row) {
    const {value = UNREADABLE, timestamp} = members(row.json);
    last = {row, value, timestamp, fields: value[0] === "{" && value !== "{}" ? members(value) : undefined};
  }
  return last;
}

// ---- Columns

function span({start, end}) {
  const [from, to] = [start, end].map(millis => timeOf(String(millis)).replace(".000", ""));
  return `${from} – ${from.slice(0, 11) === to.slice(0, 11) ? to.slice(11) : to}`;
}

/** The columns grow with what has been in view: one for each field of an object, and one for all other values. */
class Columns {
  #fields = new Map();
  #plain = false;
  #tooMany = false;
  #key = {name: "Key", cell: row => row.key};
  #value = {name: "Value", cell: row => partsOf(row).fields && !this.#tooMany ? undefined : partsOf(row).value};
  #times;

  constructor(windowed) {
    const window = {name: "Window (UTC)", cell: row => JSON.stringify(span(row.window)), quiet: true};
    const timestamp = {name: "Timestamp (UTC)", cell: row => partsOf(row).timestamp, format: timeOf, quiet: true};
    this.#times = windowed ? [window, timestamp] : [timestamp];
  }

  get all() {
    const fields = this.#tooMany ? [] : [...this.#fields.values()];
    return [this.#key, ...(this.#plain || fields.length === 0 ? [this.#value] : []), ...fields, ...this.#times];
  }

  /** Returns whether the rows have changed the columns. */
  learn(rows) {
    if (this.#tooMany) return false;
    const [count, plain] = [this.#fields.size, this.#plain];
    for (const {fields} of rows.map(partsOf)) {
      this.#plain ||= !fields;
      for (const name in fields) {
        if (!this.#fields.has(name)) this.#fields.set(name, {name, cell: row => partsOf(row).fields?.[name]});
      }
    }
    this.#tooMany = this.#fields.size > MAX_FIELDS;
    return count !== this.#fields.size || plain !== this.#plain;
  }
}

// ---- The view

let columns = new Columns(false);
let connection = null;
let status = {};

const grid = new Grid($("grid"), {
  beforeDraw: rows => columns.learn(rows) && grid.setColumns(columns.all),
  afterDraw: () => setText($("count"), $("grid").hidden ? "" : plural(grid.size, "row")),
});

function showStatus(text, tone, note = "") {
  status = {text, tone, note};
  const stale = tone === "good" && isStale();
  announce($("status"), stale ? "Stale" : text);
  $("status").className = `pill ${stale ? "bad" : tone}`;
  $("table").classList.toggle("outdated", tone === "bad");
  announce($("note"), note);
}

function disconnect() {
  connection?.close();
  connection = null;
}

function start(name, table) {
  disconnect();
  columns = new Columns(table?.kind === "windowed");
  grid.reset(columns.all, byKey);
  setText($("name"), name);
  $("keys").hidden = $("grid").hidden = !table;
}

/** Says why there is nothing to show. */
export function showNoTable(name, text, why) {
  start(name);
  showStatus(text, "bad", why);
}

export function showTable(table, changesUrl) {
  start(table.name, table);
  showStatus("Connecting", "wait");
  let live = false, gaps = "";
  const stop = (text, why) => {
    disconnect();
    showStatus(text, "bad", why);
  };
  const actions = new Map(Object.entries({
    reset() {
      grid.clear();
      live = false;
      gaps = "";
      showStatus("Loading", "wait");
    },
    ready() {
      live = true;
      showStatus("Live", "good", gaps);
    },
    unreadable(json) {
      if (members(json).key) return grid.put(parseRow(json), live);
      gaps = "Rows whose keys the server cannot read are missing. See its log.";
      showStatus(status.text, status.tone, gaps);
    },
    delete: json => grid.remove(parseRow(json).id),
    upsert(json) {
      grid.put(parseRow(json), live);
      if (grid.size > MAX_ROWS) stop("Stopped", `This page holds ${plural(MAX_ROWS, "row")} at most. Filter by key.`);
    },
  }));
  connection = follow(changesUrl, {
    onEvent: (type, json) => actions.get(type)?.(json),
    onStatus(state, error) {
      live = false;
      if (state === "loading") showStatus("Loading", "wait");
      else if (state === "closed") showStatus("Connecting", "wait");
      else if (error?.status === 400) stop("Refused", error.message);
      else if (error) showStatus("Disconnected", "bad", error.status ? error.message : "");
    },
  });
  followIfShown();
}

/** A browser has six connections to a server for all its tabs, so a hidden tab gives its own up, and later resumes. */
function followIfShown() {
  if (document.hidden) connection?.close(); else connection?.open();
}

document.addEventListener("visibilitychange", followIfShown);
onStaleChange(() => showStatus(status.text ?? "", status.tone, status.note));
