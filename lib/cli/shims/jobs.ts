import pLimit from "p-limit";
import { ClassAd } from "@/lib/classad";
import { ApiError, Client } from "@/lib/client";
import { baseName, isOpen, JOB_STATES, type JobState, OPEN_STATES, parseTarget, type Target } from "@/lib/model";
import { allBatches, allJobs, gather } from "../pages";
import { constraintOf, duration, jobIdInAd, numberOf, shortDate, textIn } from "./ads";
import { Flags } from "./flags";

export interface Choice {
  words?: string[];
  /** Whether no words mean every user's jobs, and not just the caller's. */
  everyones?: boolean;
  /** Whether a workflow's id also chooses the jobs of its nodes. */
  nodes?: boolean;
  /** Whether a workflow counts as a job itself, as DAGMan does. */
  workflows?: boolean;
}

/** The jobs that HTCondor's arguments choose: any of the ids or users, and all of the constraints. */
export async function chosenJobs(
  client: Client,
  flags: Flags,
  states: JobState[],
  { words = flags.words, everyones = false, nodes = true, workflows = false }: Choice = {},
): Promise<ClassAd[]> {
  const ids = words.flatMap((word) => parseTarget(word) ?? []);
  const named = words.filter((word) => !parseTarget(word)).map((name) => name.toLowerCase());
  const owners = words.length > 0 || everyones ? named : [(await client.call("getMe", {})).name];
  const isChosen = (ad: ClassAd): boolean =>
    ids.length + owners.length === 0 ||
    owners.includes(textIn(ad, "Owner")) ||
    ids.some(
      ({ batchId, index }) =>
        (nodes && numberOf(ad, "DAGManJobId") === batchId) ||
        (numberOf(ad, "ClusterId") === batchId && (index ?? numberOf(ad, "ProcId")) === numberOf(ad, "ProcId")),
    );
  const meetsConstraints = constraintOf(flags);
  const ads = new Map<string, ClassAd>();
  for (const batch of ids.length > 0 && owners.length === 0
    ? new Set(ids.map(({ batchId }) => batchId))
    : [undefined]) {
    const found = await Promise.all([
      workflows ? workflowAds(client, batch, states) : [],
      jobAds(client, batch, states),
    ]).catch(noneIfUnknown);
    for (const ad of found.flat()) if (isChosen(ad) && meetsConstraints(ad)) ads.set(jobIdInAd(ad), ad);
  }
  return [...ads.values()].sort((one, other) => numberOf(one, "ClusterId") - numberOf(other, "ClusterId"));
}

async function jobAds(client: Client, batch: number | undefined, states: JobState[]): Promise<ClassAd[]> {
  const jobs = await gather(allJobs(client, { batch, states: states.join(), adTexts: true }));
  return jobs.map(({ adTexts = {} }) => ClassAd.fromTexts(adTexts));
}

async function workflowAds(client: Client, batch: number | undefined, states: JobState[]): Promise<ClassAd[]> {
  // A workflow is listed by the states of its nodes, and its own may be none of those.
  const batches =
    batch === undefined
      ? await gather(allBatches(client, { states: (states.every(isOpen) ? OPEN_STATES : JOB_STATES).join() }))
      : [await client.call("getBatch", { batch })];
  const ads = await pLimit(8).map(
    batches.filter(({ kind }) => kind === "workflow"),
    async ({ id }) => ClassAd.fromTexts((await client.call("listNodes", { batch: id, limit: 1 })).adTexts),
  );
  return ads.filter((ad) => states.some((state) => state === textIn(ad, "GleanerState")));
}

export const isWorkflowAd = (ad: ClassAd): boolean => numberOf(ad, "JobUniverse") === 7;

/** The workflow that an ad is of, or that its job belongs to; else its own batch. */
export const submissionOf = (ad: ClassAd): number => numberOf(ad, "DAGManJobId") || numberOf(ad, "ClusterId");

export const targetOf = (ad: ClassAd): Target => ({
  batchId: numberOf(ad, "ClusterId"),
  index: isWorkflowAd(ad) ? undefined : numberOf(ad, "ProcId"),
});

/** HTCondor answers for an id that it does not know as for one that has left the queue. */
export function noneIfUnknown(error: unknown): never[] {
  if (error instanceof ApiError && error.code === "not-found") return [];
  throw error;
}

const STATUS_LETTERS = " IRXCH>S";

/** The columns that `condor_q -nobatch` and `condor_history` share. */
export function jobColumns(
  ad: ClassAd,
): Record<"id" | "owner" | "submitted" | "runTime" | "status" | "command", string> {
  const isRunning = numberOf(ad, "JobStatus") === 2 && numberOf(ad, "JobCurrentStartDate") > 0;
  const seconds =
    numberOf(ad, "RemoteWallClockTime") + (isRunning ? Date.now() / 1000 - numberOf(ad, "JobCurrentStartDate") : 0);
  return {
    id: `${textIn(ad, "ClusterId").padStart(4)}.${textIn(ad, "ProcId").padEnd(3)}`,
    owner: textIn(ad, "Owner").padEnd(14),
    submitted: shortDate(numberOf(ad, "QDate")),
    runTime: duration(seconds).padStart(12),
    status: (STATUS_LETTERS[numberOf(ad, "JobStatus")] ?? "?").padEnd(2),
    command: `${baseName(textIn(ad, "Cmd"))} ${textIn(ad, "Arguments")}`.trim(),
  };
}
