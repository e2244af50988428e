import { adToJson, type Json } from "@/lib/classad";
import { frozen, inputsOf, type Instant, type MachineCondition, type MachineRecord } from "@/lib/model";
import { conditionOf } from "./machines";
import type { Pool } from "./pool";
import type { Attempt } from "./state";

export interface MachineReport extends MachineCondition, Omit<MachineRecord, "attributes"> {
  ad: Record<string, Json>;
}

/** The machines that have said hello and have not been revoked. */
export function reportMachines(pool: Pool, now: Instant): MachineReport[] {
  const members = [...pool.machines.values()].filter(
    ({ record }) => record.credentialHash !== null && record.version !== "",
  );
  return members.map((machine) => ({
    ...machine.record,
    ...conditionOf(machine),
    lastSeenAt: machine.link.state === "online" ? now : machine.record.lastSeenAt,
    ad: machine.offer ? adToJson(frozen(machine.offer.ad, pool.contextAt(now))) : {},
  }));
}

/** The only blobs that the attempt's agent may fetch. */
export function inputHashesOf({ job }: Attempt): Set<string> {
  const inputs = inputsOf(job.batch.plan.job(job.record.index), job.batch.files);
  return new Set(inputs.flatMap((entry) => (entry.kind === "file" ? [entry.hash] : [])));
}
