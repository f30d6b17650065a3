// As much of SQL's syntax as it takes to color a script and to tell its statements apart. The server parses it.

import {html} from "/io/fluxstreams/query/internal/page/dom.js";

const MAX_COLORED_CHARS = 50_000;
const TOKEN = /(?<comment>--[^\r\n]*|\/\*[^]*?(?:\*\/|$))|(?<string>'[^']*(?:''[^']*)*'?)|(?<quoted>`[^`]*(?:``[^`]*)*`?|"[^"]*(?:""[^"]*)*"?)|(?<numeral>\d[\d.]*(?![\w@]))|(?<word>[\w@]+)|(?<space>\s+)|(?<sign>[^])/gu;
const KEYWORDS = new Set(`ALL ALTER AND AS ASC ASSERT BETWEEN BY CASE CAST CHANGES CREATE CROSS DEFINE DELETE DESC DESCRIBE
  DISTINCT DROP ELSE EMIT END EXISTS EXPLAIN EXTENDED FALSE FILTER FINAL FROM FULL GRACE GROUP HAVING HOPPING IF IN INDEX INNER
  INSERT INTO IS JOIN KEY LEFT LIKE LIMIT NOT NULL OFFSET ON OR ORDER OUTER OVER PARTITION PAUSE PERIOD PRIMARY PRINT QUALIFY
  QUERIES REPLACE RESUME RIGHT SELECT SESSION SET SHOW SIZE SLIDING STREAM STREAMS TABLE TABLES TERMINATE THEN TOPIC TOPICS TRUE
  TUMBLING UNDEFINE UNION UNSET VALUES VIEW WHEN WHERE WINDOW WITH WITHIN`.split(/\s+/));

export const tokensOf = sql => [...sql.matchAll(TOKEN)].map(({0: text, index: start, groups}) =>
  ({text, start, end: start + text.length, kind: Object.keys(groups).find(kind => groups[kind] !== undefined)}));

/** Nodes with the same text. */
export function colored(sql) {
  if (sql.length > MAX_COLORED_CHARS) return [sql];
  return tokensOf(sql).map(({text, kind}) => {
    const style = kind === "word" ? KEYWORDS.has(text.toUpperCase()) && "keyword" : /comment|string|numeral/.test(kind) && kind;
    return style ? html("span", {class: style}, text) : text;
  });
}

export const quoted = name => "`" + name.replaceAll("`", "``") + "`";

/** A name as one would type it. Every reserved word is among the keywords. */
export const typed = name => /^[A-Z][A-Z\d_]*$/.test(name) && !KEYWORDS.has(name) ? name : quoted(name);

/** The words and quoted names of a text, as the server spells them. */
export const namesIn = sql => new Set(tokensOf(sql).flatMap(({text, kind}) => kind === "word" ? text.toUpperCase()
  : kind === "quoted" ? text.slice(1, -1).replaceAll(text[0] + text[0], text[0]) : []));

/** The statements between two positions. A `query` gives rows, and a `setting` is for those after it. */
export function statementsOf(sql, from, to) {
  const statements = [];
  let current;
  for (const {text, kind, start, end} of tokensOf(sql.slice(from, to))) {
    if (kind === "space" || kind === "comment" || (text === ";" && !current)) continue;
    if (!current) {
      const role = /^(SELECT|WITH|PRINT|\()$/i.test(text) ? "query" : /^(SET|UNSET|DEFINE|UNDEFINE)$/i.test(text) ? "setting" : "other";
      statements.push(current = {role, start: from + start});
    }
    current.end = from + end;
    if (text === ";") current = undefined;
  }
  return statements;
}

/** Some statements, each at its own line and column, so that the server's errors point into the whole text. */
export function only(sql, statements) {
  return statements.map(({start, end}, i) =>
    sql.slice(statements[i - 1]?.end ?? 0, start).replace(/[^\n]/gu, " ") + sql.slice(start, end)).join("");
}
