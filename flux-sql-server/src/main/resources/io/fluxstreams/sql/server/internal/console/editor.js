// The text area and its history. Both last as long as the tab, since a statement can hold private values.

import {$, html, setText, shorten} from "/io/fluxstreams/query/internal/page/dom.js";
import {colored, tokensOf} from "./sql-text.js";

const MAX_HISTORY = 30;
const STORAGE_KEY = "flux-sql " + location.pathname;

const area = $("sql");
let earlier = [];

/** Storage may be forbidden or full, and the editor works without it. */
function withStorage(use) {
  try {
    use(sessionStorage);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

const save = () => withStorage(storage => storage.setItem(STORAGE_KEY, JSON.stringify({text: area.value, earlier})));

/** Colors the text anew, without any underline. */
export function showText() {
  $("colored").replaceChildren(...colored(area.value), "\n");
  showSelection();
  save();
}

function showSelection() {
  setText($("run"), area.selectionStart < area.selectionEnd ? "Run selection" : "Run");
}

function showHistory() {
  $("history").replaceChildren(html("option", {hidden: ""}, "History"),
    ...earlier.map(text => html("option", {}, shorten(text.replace(/\s+/g, " "), 80))));
  $("history").disabled = earlier.length === 0;
}

export function remember() {
  if (area.value.trim()) earlier = [...new Set([area.value, ...earlier])].slice(0, MAX_HISTORY);
  showHistory();
  save();
}

/** What was there goes into the history. */
export function replaceText(text) {
  remember();
  area.value = text;
  showText();
}

/** The whole text, and the part of it to run. */
export function script() {
  const {value: sql, selectionStart: from, selectionEnd: to} = area;
  return from < to ? {sql, from, to} : {sql, from: 0, to: sql.length};
}

/** Underlines a mistake in `sql`, unless that has been edited since. A column counts code points. */
export function pointAt(sql, line, column) {
  const lines = sql.split("\n");
  if (sql !== area.value || !(line <= lines.length)) return;
  const at = [...lines.slice(0, line - 1), [...lines[line - 1]].slice(0, column - 1).join("")].join("\n").length;
  const end = at + (tokensOf(sql.slice(at, at + 200))[0]?.end ?? 0), mark = html("mark", {}, sql.slice(at, end));
  $("colored").replaceChildren(...colored(sql.slice(0, at)), mark, ...colored(sql.slice(end)), "\n");
  mark.scrollIntoView({block: "nearest"});
}

area.addEventListener("input", showText);
["select", "keyup", "pointerup"].forEach(type => area.addEventListener(type, showSelection));
document.addEventListener("selectionchange", showSelection);
$("history").addEventListener("change", () => replaceText(earlier[$("history").selectedIndex - 1]));
withStorage(storage => ({text: area.value = "", earlier = []} = JSON.parse(storage.getItem(STORAGE_KEY) ?? "{}")));
showText();
showHistory();
