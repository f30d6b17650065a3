// Drives a server with two clients that were written for ksqlDB. Arguments: the port, and a topic to create.
const assert = require("node:assert/strict");
const KsqldbClient = require("ksqldb-client");
const {KsqlDriver} = require("@cubejs-backend/ksql-driver");

const [port, topic] = process.argv.slice(2);

async function until(condition) {
  while (!(await condition())) await new Promise(resolve => setTimeout(resolve, 50));
}

async function ksqldbClient() {
  const client = new KsqldbClient({host: "http://127.0.0.1", port});
  await client.connect();
  const created = await client.executeStatement(
      `CREATE STREAM visits (page STRING KEY, ms INT) WITH (KAFKA_TOPIC='${topic}', VALUE_FORMAT='JSON', PARTITIONS=1);`);
  assert.equal(created.data.rows[0].commandStatus.status, "SUCCESS");
  assert.equal((await client.executeStatement("DROP STREAM nothing;")).error.error_code, 40001);

  // This client throws if two rows share a frame, so many must be ready at once.
  const inserted = await Promise.all(Array.from({length: 200}, (_, ms) => client.insertInto("VISITS", {page: "home", ms})));
  assert.deepEqual(inserted[199].data.rows, [{status: "ok", seq: 0}]);
  assert.equal((await client.insertInto("VISITS", {nothing: 1})).error.status, "error");
  const seen = [];
  let queryId;
  const pushed = client.streamQuery("SELECT * FROM visits EMIT CHANGES;", data => {
    queryId = data.metadata.queryId;
    seen.push(...(data.rows ?? []));
  }, {properties: {"auto.offset.reset": "earliest"}});
  await until(() => seen.length === 200);
  assert.equal(new Set(seen.map(row => row.MS)).size, 200);
  assert.equal((await client.terminatePushQuery(queryId)).status, 200);
  assert.equal((await pushed).status, 200);

  assert.deepEqual((await client.query("SELECT * FROM totals WHERE customer = 'ada';")).data.rows, [{CUSTOMER: "ada", CENTS: 125}]);
  assert.equal((await client.query("SELECT * FROM nothing;")).error.error_code, 40001);
  assert.match(JSON.stringify(await client.listStreams()), /VISITS/);
  assert.match(JSON.stringify(await client.listTables()), /TOTALS/);
  assert.match(JSON.stringify(await client.listTopics()), new RegExp(topic));
  assert.match(JSON.stringify(await client.listQueries()), /CTAS_TOTALS/);
  assert.match(JSON.stringify(await client.describeSource("visits")), /"name":"PAGE"/);
  await client.disconnect();
  console.log("ksqldb-client passed");
}

async function cube() {
  const driver = new KsqlDriver({url: `http://127.0.0.1:${port}`});
  await driver.testConnection();
  await driver.loadPreAggregationIntoTable("cube.hourly",
      "CREATE TABLE `cube.hourly` AS SELECT page, COUNT(*) AS n FROM visits WINDOW TUMBLING (SIZE 1 HOUR) WHERE ms > ? GROUP BY page",
      [5], {streamOffset: "earliest"});
  assert.deepEqual(await driver.getTablesQuery("cube"), [{table_name: "hourly"}]);
  assert.deepEqual((await driver.tablesSchema()).cube.hourly, [{name: "PAGE", type: "STRING"}, {name: "N", type: "BIGINT"}]);
  const table = await driver.downloadTable("cube.hourly", {});
  assert.deepEqual(table.types.map(column => column.name), ["PAGE", "WINDOWSTART", "WINDOWEND", "N"]);
  assert.equal(table.partitions, 1);
  await driver.dropTable("cube.hourly", {});
  assert.deepEqual(await driver.getTablesQuery("cube"), []);
  console.log("Cube passed");
}

ksqldbClient().then(cube).catch(error => {
  console.error(error);
  process.exit(1);
});
