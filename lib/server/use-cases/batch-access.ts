// What a user with whom a batch is shared may do. Every use case that reaches a batch, a job or a MATLAB run comes here.

import { isExpression } from "@/lib/classad";
import {
  accessGivenBy,
  BATCH_ACCESSES,
  type BatchAccess,
  type BatchRecord,
  HIDDEN,
  hideSecrets,
  Refusal,
} from "@/lib/model";
import { type InputOf, type Operation, type OperationName, operations } from "@/lib/protocol";
import type { TermsKey } from "@/lib/store";
import { runOfStageKey } from "../matlab/stages";
import { memberNamed } from "./sharing";
import type { Call } from "./use-case";

const forPriorityAlone = ({ attributes }: { attributes: Record<string, string> }): BatchAccess =>
  Object.entries(attributes).every(([name, value]) => /^JobPrio$/i.test(name) && /^[-+]?\d{1,10}$/.test(value))
    ? "steer"
    : "own";

/** Any other operation takes `read` if it is a GET, and `own` if not. */
const NEEDED: { [Name in OperationName]?: BatchAccess | ((input: InputOf<Name>) => BatchAccess) } = {
  holdBatch: "steer",
  holdJob: "steer",
  releaseBatch: "steer",
  releaseJob: "steer",
  cancelBatch: "steer",
  cancelJob: "steer",
  rerunBatch: "steer",
  rerunJob: "steer",
  reviseMatlabRun: ({ settings, files }) => (settings || files ? "own" : "steer"),
  // Any other attribute could make the job run another's words with its owner's secrets.
  editBatch: forPriorityAlone,
  editJob: forPriorityAlone,
  // A description and its input files may hold secrets that nothing could tell from the rest.
  getTemplate: "own",
  exportBatch: "own",
  getRevision: "own",
  downloadInput: "own",
  readRunningFiles: "own",
  getReplay: "own",
  downloadReplayFile: "own",
};

export function accessNeededBy(name: OperationName, input: object): BatchAccess {
  const needed = NEEDED[name] ?? (operations[name].method === "GET" ? "read" : "own");
  return typeof needed === "string" ? needed : needed(input as never);
}

export async function termsKeyOf({ store }: Call, batch: BatchRecord): Promise<TermsKey> {
  const runId = runOfStageKey(batch.submissionKey);
  // A user may give any batch a key that looks like a stage's.
  if (runId !== null && (await store.ownerOfMatlabRun(runId)) === batch.owner) return { runId };
  return { batchId: batch.part?.workflowId ?? batch.id };
}

export const isOwnOrAdmin = ({ caller }: Call, owner: string): boolean =>
  caller.name === owner || caller.role === "admin";

/** For another user's work. False if it is not shared with the caller, and throws if it is but they may not do this. */
export async function admitIfShared(call: Call, owner: string, key: TermsKey): Promise<boolean> {
  const { request } = call;
  const access = accessGivenBy(await call.store.termsOf(key), memberNamed(call, call.caller.name));
  if (!access) return false;
  const needed = accessNeededBy(request.name, request.input);
  if (BATCH_ACCESSES.indexOf(access) < BATCH_ACCESSES.indexOf(needed)) {
    const allowed =
      access === "read"
        ? "follow it and fetch its results"
        : "hold, release, cancel and rerun it, and set its priority";
    throw new Refusal("forbidden", `This belongs to ${owner}, who has only let you ${allowed}.`);
  }
  // The outputs of a rerun are the owner's to store.
  if ((operations[request.name] as Operation).storage === "quota") await call.quotas.check(owner);
  request.sharedAccess = access;
  return true;
}

/** These hold a job's own results, or the places of its files. */
const AS_THEY_ARE = new Set(["content", "rows", "path", "destination", "key"]);
const VARIABLES = /^(my\.)+\+?(pre|post)?env(ironment)?$/i;

/** A reply about a batch that is shared with the caller, without its variables or anything that looks like a secret. */
export function withoutOwnersSecrets(value: unknown, name = ""): unknown {
  if (AS_THEY_ARE.has(name)) return value;
  if (typeof value === "string") return VARIABLES.test(name) && value !== "" ? HIDDEN : hideSecrets(value, name);
  if (Array.isArray(value)) return value.map((item, at) => withoutOwnersSecrets(item, optionBefore(value, at) ?? name));
  if (typeof value !== "object" || value === null) return value;
  const isAd = name === "ad" || name === "adTexts";
  // A revision's changes name each setting beside its values.
  const setting = "key" in value && "after" in value ? `my.${String(value.key)}` : undefined;
  const shown = Object.entries(value).map(([key, inner]): [string, unknown] => {
    const own = isAd ? `my.${key}` : key;
    const hidden = withoutOwnersSecrets(inner, key === "before" || key === "after" ? (setting ?? own) : own);
    return [key, name === "adTexts" && !isExpression(String(hidden)) ? `"${HIDDEN}"` : hidden];
  });
  return Object.fromEntries(shown);
}

/** In a command, such as `--password`. */
function optionBefore(words: unknown[], at: number): string | undefined {
  const before = words[at - 1];
  return typeof before === "string" && /^--?[\w-]+$/.test(before) ? before : undefined;
}
