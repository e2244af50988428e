// `npm run bench [NAME...]`. Each figure is printed beside a floor from the same run.

import { availableParallelism, cpus } from "node:os";
import { ThrowawayPool } from "../throwaway-pool";
import { campus } from "./campus";
import { gangs } from "./gangs";
import { idleAgent } from "./idle-agent";
import { matlabCalls } from "./matlab";
import { ownersReturn } from "./owners-return";
import { pages } from "./pages";
import { trace } from "./trace";
import { upload } from "./upload";

const BENCHMARKS: Record<string, (pool: ThrowawayPool) => Promise<void> | void> = {
  owner: ownersReturn,
  idle: idleAgent,
  pages,
  upload,
  matlab: matlabCalls,
  gangs,
  campus,
  trace,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`);

for (const name of names) {
  const benchmark = BENCHMARKS[name];
  if (!benchmark) throw new Error(`There is no benchmark ${name}. Choose from ${Object.keys(BENCHMARKS).join(", ")}.`);
  const pool = new ThrowawayPool();
  try {
    await pool.serve();
    await benchmark(pool);
  } finally {
    await pool.close();
  }
}
