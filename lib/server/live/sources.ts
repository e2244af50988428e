// When each reply that a page shows must be read again. Reading too often costs time, and never sends a page anything.

import { type InputOf, type Operation, type OperationName, operations, type ReplyOf, type User } from "@/lib/protocol";
import { batchNamedBy, type News, subjectTopicOf, type Topic } from "./news";
import { advanceBatch, advanceList, withStates } from "./progress";

/** With a number, the reply can wait: it is read at most every so many seconds for that topic's sake, as `Pacer` allows. */
export type Trigger = Topic | [topic: Topic, leastSeconds: number];

/** A cheaper request, and how its reply goes into the one that the pages have. */
export interface Part<Input, Reply> {
  input: Input;
  merge: (part: Reply) => Reply;
}

interface Source<Name extends OperationName> {
  /** Besides those of `usualTriggers`. */
  triggers?: (input: InputOf<Name>, reply: ReplyOf<Name>, caller: User) => (Trigger | false)[];
  /** Gives the reply as it is after the news, without a query. */
  advance?: (reply: ReplyOf<Name>, news: News, input: InputOf<Name>) => ReplyOf<Name>;
  /** If these topics concern only a part of the reply. */
  partFor?: (topics: Topic[], input: InputOf<Name>, reply: ReplyOf<Name>) => Part<InputOf<Name>, ReplyOf<Name>> | false;
  /** Its reply depends on nothing of the caller but their role, so it is read once for all of them. */
  isSameForAll?: true;
}

/** For what changes without a commit, such as what a PC senses or a job prints. */
const every = (seconds: number): Trigger => ["clock", seconds];
const ALWAYS = every(0);

const forAll = (...triggers: Trigger[]): { triggers: () => Trigger[]; isSameForAll: true } => ({
  triggers: () => triggers,
  isSameForAll: true,
});

const onProgress = (leastSeconds: number): { triggers: (input: { batch: number }) => Trigger[] } => ({
  triggers: ({ batch }) => [[`progress ${batch}`, leastSeconds]],
});

const SOURCES: { [Name in OperationName]?: Source<Name> } = {
  getOverview: forAll(ALWAYS),
  getNotice: forAll(ALWAYS),
  listConcerns: forAll("batches", "rows machines", "accounts", every(3)),
  previewMachineChange: forAll(every(3)),
  tryPolicy: forAll(ALWAYS),
  getMachine: {
    triggers: ({ machine }) => [ALWAYS, `machine ${machine}`],
    partFor: (topics, input, { history }) =>
      topics.join() === "clock" && { input: { ...input, history: false }, merge: (part) => ({ ...part, history }) },
    isSameForAll: true,
  },
  listSamples: { triggers: ({ span }) => [every(span === "hour" ? 5 : 60)], isSameForAll: true },
  listRooms: forAll("rows rooms", "changed by an admin"),
  getRules: forAll("rows rules"),
  getTimetable: forAll("rows rooms"),
  listEnrolments: forAll("rows enrolments", every(5)),
  listInstallers: forAll(every(5)),
  getDependents: forAll(every(5)),
  listAudits: forAll("rows audits"),
  getAlerts: forAll(every(5)),
  getBackups: { triggers: (_, { isRunning }) => [every(isRunning ? 0 : 5)], isSameForAll: true },
  listUsers: forAll("accounts"),
  listShares: { triggers: () => [ALWAYS] },
  getUsage: { triggers: () => [["rows attempts", 60]] },
  getEnergy: { triggers: () => [every(60)] },
  getStorage: { triggers: (_, __, { name }) => [[`batches of ${name}`, 10]] },

  listSites: {
    triggers: (_, { sites }, { role }) => [
      "rows sites",
      "access",
      sites.length > 0 && (role === "admin" ? ALWAYS : every(10)),
      sites.length > 0 && ["rows pilots", 2],
    ],
  },
  getSite: forAll(ALWAYS),
  listPilots: forAll("rows pilots", every(3)),
  getPilot: forAll("rows pilots", every(3)),

  listBatches: {
    triggers: ({ owner, shared }, { batches }, { name, role }) => [
      role === "admin" && !owner ? "batches" : `batches of ${owner || name}`,
      ...batches.map(({ id }): Trigger => `status ${id}`),
      // Another user's batch that is shared with the caller may have come to suit the list's filter.
      shared !== undefined && ["batches", 120],
      shared !== undefined && "access",
    ],
    advance: advanceList,
  },
  getBatch: { advance: advanceBatch },
  mapJobs: {
    triggers: ({ batch, cause, machine }) => [(cause ?? machine) !== undefined && `progress ${batch}`],
    advance(reply, { jobStates }, { batch, cause, machine }) {
      const states = (cause ?? machine) === undefined && jobStates.get(batch);
      return states ? { stretches: withStates(reply.stretches, states) } : reply;
    },
  },
  pickJobs: {
    triggers: (_, { jobs }) => jobs.map(({ id }): Trigger => `job ${id}`),
    partFor(topics, input, { jobs }) {
      const changed = jobs.filter(({ id }) => topics.includes(`job ${id}`)).map(({ index }) => index);
      return (
        changed.length === topics.length && {
          input: { ...input, indices: changed.join() },
          merge: (part) => ({ jobs: jobs.map((job) => part.jobs.find(({ id }) => id === job.id) ?? job) }),
        }
      );
    },
  },
  listNodes: onProgress(0),
  listRevisions: {
    // A batch that has never been corrected shows none of this.
    triggers: ({ batch }, { revisions }) => [revisions.length > 1 && `progress ${batch}`],
  },
  listCauses: onProgress(2),
  // These sum up or forecast a whole batch, and one job more makes little difference to them.
  getHistograms: onProgress(30),
  checkResults: onProgress(60),
  getFinishTime: { triggers: () => [every(30)] },
  explainBatch: { triggers: () => [every(10), ["changed by an admin", 1]] },

  getJob: { triggers: ({ job }) => [`job ${job}`] },
  explainJob: { triggers: ({ job }) => [`job ${job}`, every(3), ["changed by an admin", 1]] },
  listEvents: { triggers: ({ batch, index }) => [index === undefined ? `progress ${batch}` : `job ${batch}.${index}`] },
  readStream: { triggers: ({ job }, { state }) => [`job ${job}`, state === "active" && ALWAYS] },
  readRunningFiles: { triggers: () => [every(3)] },
  // A machine that was cut off sends its evidence when it is back.
  listEvidence: { triggers: ({ job }, { attempt }) => [`job ${job}`, attempt === null && every(5)] },

  // A run's own row is written just after the commit that ends one of its stages.
  getMatlabRun: { triggers: ({ run }) => [`run progress ${run}`, `run status ${run}`, every(2)] },
  getMatlabResults: {
    triggers({ run }, { counts }) {
      const calls = Object.values(counts).reduce((sum, count) => sum + count, 0);
      const isMoving = counts.queued + counts.running + counts.held > 0;
      const seconds = calls > 2_000 ? 15 : 0;
      return [`run status ${run}`, [`run progress ${run}`, seconds], isMoving && every(seconds + 3)];
    },
  },
  listMatlabRuns: { triggers: (_, __, { name }) => [`batches of ${name}`, "access", every(5)] },
  listMatlabOffers: { triggers: () => [["rows machines", 5], "rows sites", every(10)] },
  listSoftware: { triggers: () => ["rows software", every(10)] },
  checkBatch: { triggers: () => [every(3)] },
  tryFinishTime: { triggers: () => [every(30)] },
};

export interface AnySource {
  triggers?: (input: object, reply: unknown, caller: User) => (Trigger | false)[];
  advance?: (reply: unknown, news: News, input: object) => unknown;
  partFor?: (topics: Topic[], input: object, reply: unknown) => Part<object, unknown> | false;
  isSameForAll?: true;
}

export const sourceOf = (name: OperationName): AnySource => (SOURCES[name] ?? {}) as AnySource;

/** Whether the operation only reads, so that the portal may repeat it for a page. */
export function isReading(name: OperationName): boolean {
  const { method, changesNothing }: Operation = operations[name];
  return method === "GET" || changesNothing === true || name in SOURCES;
}

/** What every reply depends on, so that an operation needs a line above only if it changes in some other way. */
export function usualTriggers(name: OperationName, input: object, caller: User): Trigger[] {
  const batch = batchNamedBy(input);
  const subject = subjectTopicOf(name);
  const { adminOnly }: Operation = operations[name];
  const rarely = every(600);
  if (batch !== undefined) return [`status ${batch}`, rarely];
  if (adminOnly) return ["changed by an admin", rarely];
  const own: Trigger[] = [`group of ${caller.name}`, rarely];
  if (subject === "changed accounts") return [`account ${caller.name}`, ...own];
  // Or one user's request would have every other user's list read again.
  return subject === "changed batches" || subject === "changed submitting" ? own : [subject, ...own];
}
