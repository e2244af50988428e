import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatCount, formatSeconds } from "@/lib/model";
import type { ThrowawayPool } from "../throwaway-pool";
import { cpuMs, ms, secondsOf } from "./meters";

const NODES = 5_000;

interface Cost {
  seconds: number;
  portalMs: number;
}

/** A workflow whose nodes each wait for the one before, beside one of a tenth the length. */
export async function chain(pool: ThrowawayPool): Promise<void> {
  await pool.cli("room", "set", "lab", "--policy", "dedicated");
  await pool.agent("lab", "a", "--cpus", "1");
  await runChain(pool, "To warm up", NODES / 10);
  const short = await runChain(pool, "Floor", NODES / 10);
  const long = await runChain(pool, "Ten times as long", NODES);
  console.log(
    `That is ${(long.seconds / short.seconds).toFixed(1)} times the time, ` +
      `and ${(long.portalMs / short.portalMs).toFixed(1)} times the portal's CPU`,
  );
}

async function runChain(pool: ThrowawayPool, label: string, nodes: number): Promise<Cost> {
  const file = writeChain(join(pool.folder, label), nodes);
  const [run, reply] = await costOf(pool, ["submit", file, "--wait", "--json"]);
  const { batch } = JSON.parse(reply) as { batch: number };
  const [listing, table] = await costOf(pool, ["history", String(batch)]);
  const rows = table.match(/ succeeded /g)?.length;
  if (rows !== 2 * nodes) throw new Error(`The history has ${rows} rows for ${nodes} nodes and their jobs.`);
  console.log(
    `${label}, ${formatCount(nodes)} nodes: ${formatSeconds(run.seconds)}, with ${ms(run.portalMs / nodes)} of the portal's CPU for each. ` +
      `Its history: ${formatSeconds(listing.seconds)}, with ${formatSeconds(listing.portalMs / 1000)} of the portal's CPU`,
  );
  return run;
}

function writeChain(folder: string, nodes: number): string {
  const lines = Array.from({ length: nodes }, (_, at) => [
    `JOB n${at} step.sub`,
    ...(at > 0 ? [`PARENT n${at - 1} CHILD n${at}`] : []),
  ]);
  mkdirSync(folder);
  writeFileSync(
    join(folder, "step.sub"),
    "executable = /bin/true\ntransfer_executable = false\noutput = $(JOB).out\nqueue\n",
  );
  writeFileSync(join(folder, "chain.dag"), lines.flat().join("\n"));
  return join(folder, "chain.dag");
}

async function costOf(pool: ThrowawayPool, command: string[]): Promise<[Cost, printed: string]> {
  const before = cpuMs(pool.portalPid);
  let printed = "";
  const seconds = await secondsOf(async () => (printed = await pool.cli(...command)));
  return [{ seconds, portalMs: cpuMs(pool.portalPid) - before }, printed];
}
