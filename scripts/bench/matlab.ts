import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatCount, formatSeconds } from "@/lib/model";
import { ROOT } from "../run.mjs";
import { run, type ThrowawayPool } from "../throwaway-pool";
import { secondsOf } from "./meters";

const CALLS = 20_000;

/** Takes 20,000 short calls through to one results file, beside the same calls in one Octave loop. */
export async function matlabCalls(pool: ThrowawayPool): Promise<void> {
  await pool.cli("room", "set", "lab", "--policy", "dedicated");
  for (const name of ["a", "b"]) await pool.agent("lab", name, "--cpus", "1");
  // The entry's whole folder is sent, so it must not be the one that holds the portal's data.
  mkdirSync(join(pool.folder, "project"));
  writeFileSync(
    join(pool.folder, "project", "walk.m"),
    "function far = walk(k)\nfar = max(abs(cumsum(randn(100000, 1))));\nend\n",
  );
  const pooled = await secondsOf(() =>
    pool.cli("matlab", "project/walk.m", "--jobs", String(CALLS), "--seed", "1", "--wait"),
  );
  const loop = `addpath project; load results.mat; far = zeros(1, ${CALLS}); for k = 1:${CALLS}, gleaner_stream(1, k); far(k) = walk(k); end; assert(isequal(far, [results.far]))`;
  const serial = await secondsOf(() =>
    run("octave-cli", ["--norc", "--no-history", "--quiet", "--path", join(ROOT, "public", "matlab"), "--eval", loop], {
      cwd: pool.folder,
    }),
  );
  console.log(`Floor, one Octave loop, which also checks every result: ${formatSeconds(serial)}`);
  console.log(
    `${formatCount(CALLS)} calls on two agents, to results.mat on the disk: ${formatSeconds(pooled)}, ${(pooled / serial).toFixed(2)} times the floor`,
  );
}
