// Pools the jobs' results into one estimate.

import { readdirSync, readFileSync } from "node:fs";

const names = readdirSync("results").filter((name) => name.endsWith(".json"));
const results = names.map((name) => JSON.parse(readFileSync(`results/${name}`, "utf8")));
const darts = results.reduce((sum, result) => sum + result.darts, 0);
const share = results.reduce((sum, result) => sum + result.hits, 0) / darts;
const error = 4 * Math.sqrt((share * (1 - share)) / darts);

console.log(`π ≈ ${(4 * share).toFixed(5)} ± ${error.toFixed(5)}, from ${results.length} jobs`);
