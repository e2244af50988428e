import type { Client } from "@/lib/client";
import { allJobs } from "@/lib/cli/pages";
import type { Output } from "@/lib/protocol";
import { MISTAKE, type Work } from "./work";

export interface Audit {
  /** Jobs that do not have exactly one right result. */
  problems: string[];
  /** Why each attempt that brought no result ended. */
  reasons: string[];
}

/** Holds the portal's record of a finished batch, and the user's folder, against what its jobs must give. */
export async function audit(api: Client, batch: number, work: Work): Promise<Audit> {
  const { problems, reasons }: Audit = { problems: [], reasons: [] };
  const outputs = await outputsByJob(api, batch);
  let seen = 0;
  for await (const { id, index, state, reason, errorLine, ad } of allJobs(api, { batch, ads: true })) {
    const complain = (text: string): unknown => problems.push(`Job ${id} ${text}`);
    const paths = (outputs.get(index) ?? []).map(({ path }) => path).sort();
    seen++;
    if (state !== "succeeded") complain(`is ${state}: ${reason} (${errorLine})`);
    else if (paths.join() !== `result.${index},stdout`) complain(`has the outputs ${paths.join(", ")}`);
    else if (!work.isRight(index)) complain("has a wrong result in the user's folder");
    if (ad?.NumJobMatches === 1) continue;
    const { attempts } = await api.call("getJob", { job: id });
    const corrected = attempts.filter((each) => work.kind !== "corrected" || each.reason !== MISTAKE);
    const failed = reasonsOf(corrected);
    if (corrected.length - failed.length > 1) complain("had more than one result accepted");
    reasons.push(...failed);
  }
  if (seen !== work.size) problems.push(`Batch ${batch} lists ${seen} of its ${work.size} jobs`);
  return { problems, reasons };
}

/** Why each attempt that brought no result ended. */
export const reasonsOf = (attempts: { state: string; reason: string | null }[]): string[] =>
  attempts
    .filter(({ state, reason }) => state !== "finished" || reason !== null)
    .map(({ state, reason }) => reason ?? `An attempt is ${state}, with no reason`);

async function outputsByJob(api: Client, batch: number): Promise<Map<number, Output[]>> {
  const byJob = new Map<number, Output[]>();
  for (let after: number | null = 0; after !== null;) {
    const page: { outputs: Output[]; next: number | null } = await api.call("listOutputs", {
      batch,
      after,
      limit: 1_000,
    });
    for (const output of page.outputs) byJob.set(output.index, [...(byJob.get(output.index) ?? []), output]);
    after = page.next;
  }
  return byJob;
}
