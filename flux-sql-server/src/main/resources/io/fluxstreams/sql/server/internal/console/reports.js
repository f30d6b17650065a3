// The answers of statements that give no rows, as elements.

import {html, shorten} from "/io/fluxstreams/query/internal/page/dom.js";

export const table = (columns, rows) => html("div", {class: "sheet"}, html("table", {},
  html("thead", {}, html("tr", {}, ...columns.map(name => html("th", {}, name)))),
  html("tbody", {}, ...rows.map(row => html("tr", {}, ...row.map(cell => html("td", {}, cell ?? "")))))));

export function report({"@type": type, statementText, commandStatus, table: {columns, rows}, warnings}) {
  const statement = html("small", {}, shorten(statementText, 100));
  const body = commandStatus ? [html("p", {}, commandStatus.message)]
    : type === "queryDescription" ? [statement, html("pre", {class: "code"}, rows.map(row => row[0]).join("\n"))]
    : [statement, rows.length > 0 ? table(columns, rows) : html("p", {}, "None.")];
  return html("article", {}, ...body, ...warnings.map(({message}) => html("p", {class: "wait"}, message)));
}
