// What a command means when it is given no id.

import type { Client } from "@/lib/client";
import type { Target } from "@/lib/model";
import { portable } from "./reading";
import { tell } from "./terminal";

/** For the help of such a command's argument. */
export const OR_LATEST = "(default: the last one that you submitted from this folder)";

/** A run's batches do not name its folder. */
async function latestOfMatlab(client: Client, owner: string): Promise<number | undefined> {
  const { runs } = await client.call("listMatlabRuns", { limit: 100 });
  const run = runs.find((each) => each.owner === owner && each.folder === process.cwd());
  if (!run) return undefined;
  const { batches } = await client.call("getMatlabRun", { run: run.id });
  return batches.calls ?? batches.trial ?? batches.compile;
}

export async function latestHere(client: Client): Promise<Target> {
  const { name: owner } = await client.call("getMe", {});
  const { batches } = await client.call("listBatches", { owner, folder: portable(process.cwd()), limit: 1 });
  const batchId = Math.max(batches[0]?.id ?? 0, (await latestOfMatlab(client, owner)) ?? 0);
  if (batchId === 0)
    throw new Error(
      "You have submitted nothing from this folder, so give the id of a batch or a job. gleaner q and gleaner history list them.",
    );
  tell(`Using batch ${batchId}, the last one that you submitted from this folder.`);
  return { batchId, index: undefined };
}
