// The panel that shows what was run: answers, an error, and a query's rows as a grid or a chart.

import {$, announce, markCurrent, plural, setText} from "/io/fluxstreams/query/internal/page/dom.js";
import {compareOrders, orderOf, timeOf} from "/io/fluxstreams/query/internal/page/cells.js";
import {Grid} from "/io/fluxstreams/query/internal/page/grid.js";
import {isStale, onStaleChange} from "/io/fluxstreams/query/internal/page/polling.js";
import {redrawChart, startChart} from "./chart.js";
import {report} from "./reports.js";

export const MAX_ROWS = 500_000;
const STREAM_ROWS = 10_000;

/** The kind of the query whose rows are shown: "pull", "stream" or "table". */
let kind;
let received = 0;
let charting = false;
let status;

/** Why rows that arrive live may still be out of date. */
let doubt = "";

const grid = new Grid($("grid"), {
  afterDraw() {
    const dropped = kind === "stream" && received > grid.size;
    setText($("count"), !kind ? "" : dropped ? `Last ${grid.size.toLocaleString("en")} of ${plural(received, "row")}` : plural(grid.size, "row"));
    redrawChart();
  },
});

export function showStatus(text, tone, note = "") {
  status = {text, tone, note};
  const stale = text === "Live" && (isStale() || doubt !== "");
  announce($("status"), stale ? "Stale" : text);
  $("status").className = `pill ${stale ? "bad" : tone}`;
  $("result").classList.toggle("outdated", stale || tone === "bad");
  announce($("note"), stale ? doubt : note);
}

const showStatusAgain = () => status && showStatus(status.text, status.tone, status.note);

export function showDoubt(text) {
  doubt = text;
  showStatusAgain();
}

export function showError(text, message) {
  showStatus(text, "bad");
  announce($("error"), message);
}

export function showReports(entities) {
  $("reports").replaceChildren(...entities.map(report));
  $("reports").hidden = entities.length === 0;
}

function showView() {
  $("views").hidden = !kind;
  $("grid").hidden = !kind || charting;
  $("chart").hidden = !kind || !charting;
  markCurrent($("views"), button => button === $(charting ? "to-chart" : "to-rows"));
  grid.redraw();
}

export function clearResult() {
  kind = undefined;
  grid.clear();
  announce($("error"), "");
  showReports([]);
  showView();
}

const bound = millis => timeOf(millis).replace(".000", "");

function byKey(a, b) {
  return a.key.reduce((order, part, i) => order || compareOrders(part, b.key[i]), 0) || compareOrders(a.id, b.id);
}

/** A stream has its newest row on top, a table is in the order of its keys, and a pull query in the server's. */
export function startRows({kind: given, columnNames, columnTypes, keyColumns}) {
  kind = given;
  received = 0;
  const columns = columnNames.map((name, i) => {
    const type = columnTypes[i], millis = type === "BIGINT" && /^(WINDOWSTART|WINDOWEND|ROWTIME)$/.test(name);
    return {name, type, millis, key: keyColumns.includes(name), cell: row => row.cells[i],
      hint: millis ? `${type}, shown as a time in UTC` : type, format: !millis ? undefined : name === "ROWTIME" ? timeOf : bound};
  });
  grid.reset(columns, kind === "table" ? byKey : kind === "stream" ? (a, b) => b.id - a.id : (a, b) => a.id - b.id);
  startChart(kind, columns, grid);
  showView();
}

export const clearRows = () => grid.clear();

/** Puts a row, or without cells removes it. Returns false when there is no room for more. */
export function changeRow(key, cells, fresh) {
  if (kind !== "table") {
    grid.put({id: ++received, cells}, fresh && kind === "stream");
    if (kind === "stream") grid.remove(received - STREAM_ROWS);
  } else if (cells) {
    grid.put({id: JSON.stringify(key), key: key.map(orderOf), cells}, fresh);
  } else {
    grid.remove(JSON.stringify(key));
  }
  return grid.size <= MAX_ROWS;
}

$("views").addEventListener("click", event => {
  charting = event.target === $("to-chart");
  showView();
});
onStaleChange(showStatusAgain);
