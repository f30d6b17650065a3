// Takes the module from the server at the first argument, and prints its copies of two tables after every change.
const base = process.argv[2];
const source = await (await fetch(`${base}/client.js`)).text();
const {liveTables} = await import(`data:text/javascript,${encodeURIComponent(source)}`);

let snapshots = 0;
const [numbers, seats] = liveTables(`${base}/changes`, ["numbers", "seats"], {
  headers: async () => ({Authorization: "Bearer open"}),
  onChange(change) {
    snapshots += change.type === "snapshot" ? 1 : 0;
    const keys = [...numbers].map(row => `${row.key}=${numbers.get(row.key)}`).sort();
    const seat = seats.get({number: 1, rowName: "é😀\u001f"})?.number;
    console.log(`snapshots=${snapshots} numbers=${keys} seats=${seats.size} seat=${seat}`);
  },
});
// The test's end closes the input.
process.stdin.on("end", () => numbers.close()).resume();
