// `npm run fuzz -- [--seed N] [--seconds N] [--round N] [TARGET...]`. With `--round`, one case is shown and run again.

import { parseArgs } from "node:util";
import { fuzz } from "./supervisor";

/** Above what a sound batch at the stated limits takes. */
const SECONDS_PER_CASE = 10;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: "string" }, seconds: { type: "string", default: "60" }, round: { type: "string" } },
});
const [seed, seconds, round] = [values.seed ?? Date.now() % 1e6, values.seconds, values.round ?? 0].map(Number) as [
  number,
  number,
  number,
];
if (![seed, seconds, round].every(Number.isFinite)) throw new Error("--seed, --seconds and --round take numbers.");
if (values.round && positionals.length !== 1) throw new Error("--round needs the name of one target.");

const { counts, faults } = await fuzz({
  seed,
  secondsPerCase: SECONDS_PER_CASE,
  from: round,
  only: positionals.length > 0 ? positionals : undefined,
  ...(values.round ? { to: round + 1, shows: true } : { until: Date.now() + seconds * 1000 }),
});
// Faults with the same target and the same first line, numbers apart, are mostly one fault.
const kinds = new Map(faults.map((each) => [each.target + each.fault.replace(/\n[^]*|\d+/g, ""), each]));
for (const each of kinds.values())
  console.log(`\nnpm run fuzz -- --seed ${seed} --round ${each.round} ${each.target}\n${each.fault}`);
console.log(`\nSeed ${seed}`);
console.table(Object.fromEntries(counts));
process.exitCode = faults.length > 0 ? 1 : 0;
