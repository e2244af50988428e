import type { AttemptEnd, Exit, WorkOrder } from "@/lib/model";
import { attemptEnd } from "@/lib/protocol";
import type { Platform } from "../platform/platform";
import type { Exited, Prepared } from "../prepare/step";
import type { Meter } from "./meter";
import type { Baseline } from "./outputs/baseline";
import { collect } from "./outputs/collect";
import type { Interruption } from "./program-run";
import { checkStarted } from "./start-program";
import type { Workspace } from "./workspace";

/** What the job's run leaves for the collecting of its outputs. */
export interface Ran {
  outcome: Exit | Interruption;
  runSeconds: number;
  meter: Meter;
  baseline: Baseline;
  prepared: Prepared;
  notices: string[];
}

/** How an attempt ends whose program has exited by itself. */
export async function resultOf(
  exit: Exit,
  { runSeconds, meter, baseline, prepared, notices }: Ran,
  { order, workspace, platform }: { order: WorkOrder; workspace: Workspace; platform: Platform },
  discarded: AbortSignal,
): Promise<AttemptEnd> {
  // However quickly a job ends, it is held to the same limit as one that a poll has caught.
  const { allocation } = meter;
  const { bytes: diskBytes } = await meter.measureDisk();
  if (!allocation.couldRiseTo("disk", diskBytes))
    return { kind: "exceeded", ...allocation.excess("disk", diskBytes), runSeconds };
  await checkStarted(exit, workspace, order, prepared, platform);
  const declared = prepared.workingFolder === undefined ? order.outputs : [];
  const outputs = await collect(workspace, baseline, declared, order.uploadAll);
  let end: Exited = {
    kind: "exited",
    exit,
    usage: { runSeconds, peakMemoryMiB: Math.ceil(meter.peakMemoryBytes / 1024 ** 2) || undefined },
    diskBytes: diskBytes > allocation.limitBytes("disk") ? diskBytes : undefined,
    ...outputs,
    notices: [...notices, ...outputs.notices],
  };
  for (const finish of prepared.finishers) end = await finish(end, discarded);
  // Checked here, or a result that the portal must refuse would be sent again for ever.
  return attemptEnd.parse(end);
}
