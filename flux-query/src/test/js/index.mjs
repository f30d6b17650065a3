// Follows ranges of two indexes on the server at the first argument, and prints their rows after every change.
import {liveTable} from "../../main/resources/io/fluxstreams/query/js/client.js";

const copy = (index, parameters) => liveTable(`${process.argv[2]}/tables/${index}/changes`, {parameters, onChange});
const byTime = copy("by-time", {from: new Date(2000), to: new Date(5000)});
const byBoth = copy("by-both", {from: ["x", 2], to: ["x", 4]});

function onChange() {
  const keys = table => [...table].map(row => row.key.key).sort();
  console.log(`time=${keys(byTime)} both=${keys(byBoth)} found=${byBoth.get({key: 1800000000000000003n, index: ["x", 3]})}`);
}
