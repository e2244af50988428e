import { type BatchAccess, type BatchRecord, type JobView, parseTarget, Refusal, rowlessRecord } from "@/lib/model";
import type { OperationName } from "@/lib/protocol";
import { Audit } from "../audit/audit";
import type { Command } from "../scheduling/commit-loop";
import type { Caller, UseCaseInput, UseCaseReply } from "../facade";
import type { Services } from "../services";
import type { Admit } from "../storage/quotas";
import { admitIfShared, isOwnOrAdmin, termsKeyOf } from "./batch-access";

export interface Call extends Services {
  caller: Caller;
  /** `sharedAccess` is set once it has reached another user's work that is shared with the caller. */
  request: { name: OperationName; input: object; sharedAccess?: BatchAccess };
  audit: Audit;
  /** Counts bytes that the use case is about to store against the caller's quota. A body of bytes is counted already. */
  admit: Admit;
  /** Runs a command, and commits its entry in the audit log with it. */
  run: <Result>(command: Command<Result>) => Promise<Result>;
}

export function callOf(services: Services, name: OperationName, caller: Caller, input: object): Call {
  const audit = new Audit(name, caller, input);
  const run: Call["run"] = (command) =>
    services.loop.run((pool, now) => {
      const result = command(pool, now);
      audit.write(pool, now);
      return result;
    });
  const admit: Admit = () => Promise.reject(new Error(`${name} stores files, so its storage must be "quota".`));
  return { ...services, caller, request: { name, input }, audit, run, admit };
}

export type UseCase<Name extends OperationName> = (
  call: Call,
  input: UseCaseInput<Name>,
) => Promise<UseCaseReply<Name>>;

/** Whose work the caller may see. An admin sees everyone's. */
export const ownerFilter = ({ caller }: Call): string | undefined =>
  caller.role === "admin" ? undefined : caller.name;

/** Another user's batch is answered for as if it did not exist, unless it is shared with the caller. */
export async function reachableBatch(call: Call, id: number): Promise<BatchRecord> {
  const batch = call.watch.latest(id) ?? (await call.store.findBatch(id));
  const isReachable =
    batch &&
    (isOwnOrAdmin(call, batch.owner) || (await admitIfShared(call, batch.owner, await termsKeyOf(call, batch))));
  if (!isReachable) throw new Refusal("not-found", `There is no batch ${id}.`);
  call.audit.touches(batch.owner);
  return batch;
}

/** A batch that is not a workflow. */
export async function reachableJobs(call: Call, id: number): Promise<BatchRecord> {
  const batch = await reachableBatch(call, id);
  if (batch.kind === "workflow")
    throw new Refusal(
      "not-found",
      `${id} is a workflow, whose jobs are in batches of their own. gleaner q ${id} lists them.`,
    );
  return batch;
}

export async function reachableJob(call: Call, id: string): Promise<{ batch: BatchRecord; index: number }> {
  const { batchId = 0, index = 0 } = parseTarget(id) ?? {};
  const batch = await reachableJobs(call, batchId);
  if (index >= batch.size)
    throw new Refusal("not-found", `There is no job ${id}. Those of batch ${batchId} run from 0 to ${batch.size - 1}.`);
  return { batch, index };
}

export function timeText(instant: number): string;
export function timeText(instant: number | null): string | null;
export function timeText(instant: number | null): string | null {
  return instant === null ? null : new Date(instant).toISOString();
}

export async function reachableView(call: Call, id: string): Promise<JobView> {
  const { batch, index } = await reachableJob(call, id);
  const [record = rowlessRecord(batch, index)] = await call.store.jobsBetween(batch, index, index + 1);
  return call.plans.viewOf(batch, record);
}

export const byName = (one: { name: string }, other: { name: string }): number => NATURAL.compare(one.name, other.name);
const NATURAL = new Intl.Collator("en", { numeric: true });
