// What the command line says of a MATLAB run's calls.

import type { Client } from "@/lib/client";
import { describeCalls, describeMixedRevisions, describeWithoutColumn } from "@/lib/formats";
import { countOf, formatCount } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { tell } from "./terminal";

type Run = ReplyOf<"getMatlabRun">;

const MOST_ERRORS = 10;

export function describeMoved({ batch, indices, calls }: Run["rounds"][number]): string {
  const [jobs, stop] = calls === 1 ? ["a job of its own", "it"] : ["a job each", "them"];
  return `${describeCalls(indices, calls)} took much more time or memory than the others, and got ${jobs}. The other calls' results are in results.csv and results.mat. To stop ${stop}: gleaner rm ${batch}`;
}

/** Says whether every call has succeeded. */
export async function tellOfResults(client: Client, run: Run, isForMap = false): Promise<boolean> {
  const results = await client.call("getMatlabResults", { run: run.id, status: "failed" });
  const { counts, failures, identical, withoutColumn, revisions } = results;
  for (const { indices, count, status, error, shared } of failures.slice(0, MOST_ERRORS)) {
    tell(`${describeCalls(indices, count)}${status === "failed" ? "" : ` (${status})`}: ${error}`);
    if (shared) tell(`  ${shared.charAt(0).toUpperCase()}${shared.slice(1)}.`);
  }
  if (failures.length > MOST_ERRORS) tell("There are further errors. results.csv has the error of every call.");
  if (identical > 0)
    tell(
      `${countOf(identical + 1, "call")} with different random streams gave identical outputs. Does the code set its own seed?`,
    );
  const withResult = revisions.reduce((sum, { calls }) => sum + calls, 0);
  if (run.target.runtime !== "compiled" && !isForMap)
    tell(`results.csv and results.mat have ${formatCount(withResult)} of ${countOf(run.calls, "call")}.`);
  for (const line of [
    describeMixedRevisions(revisions),
    !isForMap && describeWithoutColumn(withoutColumn),
    run.whyNotCollated,
  ])
    if (line) tell(line);
  const id = run.batches.calls;
  const [held] = failures.filter(({ status }) => status === "held");
  if (held) tell(`To let held jobs go on as they are: gleaner release ${parseInt(held.job)}`);
  // A plain rerun leaves the calls that their user holds, but --unfinished would start running calls again.
  const option = held && counts.running === 0 ? " --unfinished" : "";
  if (failures.length > 0)
    tell(
      `To run just these calls again, with any files that you have corrected: gleaner rerun ${id}${option}, and then ${isForMap ? `gleaner_collect(${run.id})` : `gleaner wait ${id}`}`,
    );
  return counts.succeeded === run.calls;
}
