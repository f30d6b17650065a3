// The module against a scripted server, which misbehaves as networks and proxies do.
import assert from "node:assert/strict";
import {once} from "node:events";
import {createServer} from "node:http";
import {test} from "node:test";
import {follow, liveTable, liveTables, parse} from "../../main/resources/io/fluxstreams/query/js/client.js";

const event = (name, data = "{}", id) => `event: ${name}\ndata: ${data}\n${id === undefined ? "" : `id: ${id}\n`}\n`;
const upsert = (key, value, id) => event("upsert", `{"key":${key},"value":${value},"timestamp":7}`, id);
const RESET = event("reset", '{"reason":"initial"}', "");

const hanging = text => response => response.writeHead(200, {"Content-Type": "text/event-stream"}).write(text);
const ending = text => response => response.writeHead(200, {"Content-Type": "text/event-stream"}).end(text);
const status = code => response => response.writeHead(code, {"Content-Type": "text/html"}).end("<h1>No</h1>");

/** Answers each request with the next step. */
async function serve(t, ...steps) {
  const requests = [];
  const server = createServer((request, response) => steps[requests.push(request) - 1]?.(response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return {url: `http://127.0.0.1:${server.address().port}/changes`, requests};
}

async function until(condition) {
  for (const deadline = Date.now() + 30_000; !condition();) {
    assert.ok(Date.now() < deadline, `Timed out: ${condition}`);
    await new Promise(resolve => setTimeout(resolve, 2));
  }
}

function copy(t, url, options) {
  const table = liveTable(url, {retryMs: 0.01, ...options});
  t.after(() => table.close());
  return table;
}

test("resumes after any status, a failure, a cut or a wrong type, with fresh credentials", async t => {
  const codes = [429, 502, 401, 404, 500, 204, 200];
  const {url, requests} = await serve(t,
    ending(RESET + upsert('"a"', 1) + event("ready", "{}", "t1") + upsert('"cut"', 1, "t2").slice(0, -1)),
    ...codes.map(status),
    response => response.destroy(),
    ending(event("failure", '{"status":503,"detail":"Later."}')),
    hanging(upsert('"b"', 2) + event("ready", "{}", "t3")));
  const errors = [];
  let attempts = 0;
  const table = copy(t, url, {
    headers: async () => ({Authorization: `Bearer ${++attempts}`}),
    onStatus: (_, error) => error && errors.push(error.status),
  });
  await until(() => table.get("b") === 2 && table.status === "live");
  assert.deepEqual([...table].map(row => row.key), ["a", "b"]);
  assert.deepEqual(errors, [undefined, ...codes, undefined, 503]);
  assert.deepEqual(requests.map(request => request.headers["last-event-id"]), [undefined, ...Array(10).fill("t1")]);
  assert.equal(requests.at(-1).headers.authorization, "Bearer 11");
});

test("replaces a connection that is silent, before or after its headers", async t => {
  const {url, requests} = await serve(t,
    hanging(RESET + event("ready", "{}", "t1")), () => {}, ...Array(20).fill(hanging(upsert('"a"', 1) + event("ready"))));
  const errors = [];
  const table = copy(t, url, {silenceMs: 300, onStatus: (_, error) => error && errors.push(error.message)});
  await until(() => table.get("a") === 1);
  assert.deepEqual(errors.slice(0, 2), Array(2).fill("The server has been silent for 300 ms."));
  assert.ok(requests.length >= 3);
});

test("waits as long as Retry-After says", async t => {
  const times = [];
  const {url} = await serve(t,
    response => { times.push(performance.now()); response.writeHead(429, {"Retry-After": "1"}).end(); },
    response => { times.push(performance.now()); hanging(event("ready"))(response); });
  await copy(t, url).ready();
  assert.ok(times[1] - times[0] > 990);
});

test("keys are exact, and are found however they are spelled", async t => {
  const keys = ["1800000000000000001", "1800000000000000002", '"1"', "1", "2.50", "2.5", "3.0", '"\\u001F"',
    '{"id":-9223372036854775808,"in":[1,{"__proto__":"x"}]}', '{"id":-9223372036854775807,"in":[]}'];
  const windowed = end => event("upsert", `{"key":"w","window":{"start":0,"end":${end}},"value":${end},"timestamp":7}`);
  const {url} = await serve(t, hanging(RESET + keys.map((key, i) => upsert(key, i)).join("") + windowed(5) + windowed(6)
    + [keys[0], keys[5], keys[9]].map(key => event("delete", `{"key":${key}}`)).join("") + event("ready")));
  const table = await copy(t, url).ready();
  assert.deepEqual([...table].map(row => row.value), [1, 2, 3, 4, 6, 7, 8, 5, 6]);
  const lookups = [1800000000000000001n, 1800000000000000002n, "1", 1, 2.5, 3, "\x1f", {in: [1, {["__proto__"]: "x"}], id: -(2n ** 63n)}];
  assert.deepEqual(lookups.map(key => table.get(key)), [undefined, 1, 2, 3, 4, 6, 7, 8]);
  assert.equal(table.get("w", {start: 0, end: 6}), 6);
});

test("parse differs from JSON.parse only in large integers", () => {
  const json = ' { "a,:\\"}" : [ 9007199254740993 , -9007199254740991, 0.12345678901234567, 1e400, [ ], { } , "12345678901234567\\\\", null] } ';
  const expected = JSON.parse(json);
  expected['a,:"}'][0] = 9007199254740993n;
  assert.deepEqual(parse(json), expected);
});

test("never shows half a snapshot, and marks what the server cannot read", async t => {
  const seen = [];
  const {url, requests} = await serve(t,
    ending(RESET + upsert('"old"', 1) + event("ready", "{}", "t1") + RESET + upsert('"half"', 1)),
    hanging(RESET + event("unreadable", '{"key":"new"}') + event("unreadable") + event("ready")));
  const table = copy(t, url, {onStatus: status => seen.push(`${status} ${[...table].map(row => row.key)}`)});
  await until(() => table.row("new")?.unreadable);
  assert.deepEqual(seen, ["loading ", "live old", "loading old", "retrying old", "loading old", "live new"]);
  assert.equal(requests[1].headers["last-event-id"], undefined);
  assert.ok(table.incomplete);
});

test("reads events however their bytes are cut", async () => {
  const bytes = new TextEncoder().encode(': note\r\nevent:upsert\r\ndata:{"key":\r\ndata: "é😀"}\r\nid:t\r\n\r\n');
  const body = new ReadableStream({start: out => bytes.forEach(byte => out.enqueue(Uint8Array.of(byte)))});
  let connection;
  const received = await new Promise(resolve => connection = follow("http://127.0.0.1/", {
    fetch: async () => new Response(body, {headers: {"Content-Type": "text/event-stream"}}),
    onEvent: (...values) => resolve(values),
  }));
  connection.close();
  assert.deepEqual([...received, connection.token], ["upsert", '{"key":\n"é😀"}', "t"]);
});

test("waits for a receipt only until every table has been ready", async t => {
  const ready = table => event("ready", `{"table":"${table}"}`, "t");
  const {url, requests} = await serve(t, ending(ready("a") + ready("a")), ending(ready("b")), hanging(ready("a")));
  const [table] = liveTables(url, ["a", "b"], {retryMs: 0.01, parameters: {after: "r", "b.after": "s", prefix: "p"}});
  t.after(() => table.close());
  await until(() => requests.length === 3);
  const names = requests.map(request => [...new URL(request.url, url).searchParams.keys()].join());
  assert.deepEqual(names, [...Array(2).fill("after,b.after,prefix,table,table"), "prefix,table,table"]);
});

test("closing ends the attempts, and opening resumes", async t => {
  const {url, requests} = await serve(t, hanging(RESET + event("ready", "{}", "t1")), hanging(event("ready")));
  const table = await copy(t, url, {parameters: {key: [2n ** 62n, {b: 1, a: "&"}], since: new Date(5)}}).ready();
  table.close();
  await assert.rejects(table.ready(), /closed/);
  await until(() => requests[0].socket.destroyed);
  table.open();
  await table.ready();
  assert.deepEqual(requests.map(request => request.headers["last-event-id"]), [undefined, "t1"]);
  assert.deepEqual([...new URL(requests[0].url, url).searchParams.values()], ["4611686018427387904", '{"a":"&","b":1}', "1970-01-01T00:00:00.005Z"]);
  assert.throws(() => liveTable(url, {parameters: {key: []}}), /empty list/);
  assert.throws(() => liveTables(url, ["a", "a"]), /each once/);
});
