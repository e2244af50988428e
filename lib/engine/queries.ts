import { adToJson, type Json } from "@/lib/classad";
import { frozen, inputsOf, type Instant, type MachineCondition, type MachineRecord } from "@/lib/model";
import { conditionOf } from "./machines";
import type { Pool } from "./pool";
import type { Attempt } from "./state";

export interface MachineReport extends MachineCondition, Omit<MachineRecord, "attributes" | "credentialHash"> {
  ad: Record<string, Json>;
}

/** The machines that have said hello and have not been revoked. */
export function reportMachines(pool: Pool, now: Instant): MachineReport[] {
  return [...pool.machines.values()].flatMap((machine) => {
    const { attributes, credentialHash, ...record } = machine.record;
    if (credentialHash === null || record.version === "" || !machine.offer) return [];
    const lastSeenAt = machine.link.state === "online" ? now : record.lastSeenAt;
    return {
      ...record,
      ...conditionOf(machine),
      lastSeenAt,
      ad: adToJson(frozen(machine.offer.ad, pool.contextAt(now))),
    };
  });
}

/** The only blobs that the attempt's agent may fetch. */
export function inputHashesOf({ job }: Attempt): Set<string> {
  const inputs = inputsOf(job.batch.plan.job(job.record.index), job.batch.files);
  return new Set(inputs.flatMap((entry) => (entry.kind === "file" ? [entry.hash] : [])));
}
