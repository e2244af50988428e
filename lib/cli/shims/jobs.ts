import { ClassAd } from "@/lib/classad";
import { ApiError, Client } from "@/lib/client";
import { baseName, type JobState, parseTarget } from "@/lib/model";
import { allJobs, gather } from "../pages";
import { constraintOf, duration, numberOf, shortDate, textIn } from "./ads";
import { Flags } from "./flags";

/** The jobs that HTCondor's arguments choose: any of the ids or users, and all of the constraints. */
export async function chosenJobs(
  client: Client,
  flags: Flags,
  states: JobState[],
  { words = flags.words, everyones = false } = {},
): Promise<ClassAd[]> {
  const ids = words.flatMap((word) => parseTarget(word) ?? []);
  const named = words.filter((word) => !parseTarget(word)).map((name) => name.toLowerCase());
  const owners = words.length > 0 || everyones ? named : [(await client.call("getMe", {})).name];
  const isChosen = (ad: ClassAd): boolean =>
    ids.length + owners.length === 0 ||
    owners.includes(textIn(ad, "Owner")) ||
    ids.some(
      ({ batchId, index }) =>
        numberOf(ad, "DAGManJobId") === batchId ||
        (numberOf(ad, "ClusterId") === batchId && (index ?? numberOf(ad, "ProcId")) === numberOf(ad, "ProcId")),
    );

  const meetsConstraints = constraintOf(flags);
  const ads = new Map<string, ClassAd>();
  for (const batch of ids.length > 0 && owners.length === 0
    ? new Set(ids.map(({ batchId }) => batchId))
    : [undefined]) {
    for (const { id, adTexts = {} } of await gather(
      allJobs(client, { batch, states: states.join(), adTexts: true }),
    ).catch(noneIfUnknown)) {
      const ad = ClassAd.fromTexts(adTexts);
      if (isChosen(ad) && meetsConstraints(ad)) ads.set(id, ad);
    }
  }
  return [...ads.values()];
}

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
