// What the engine commits and loads: everything that must survive a restart.

import type { PulledImage } from "./images/image";
import type { AdTexts } from "@/lib/classad";
import type { Freeze } from "./jobs/freezes";
import type { Losses } from "./jobs/losses";
import type { SnapshotFacts } from "./jobs/snapshots";
import type { EnergyTerms, LedgerEntry } from "./pool/energy";
import type { Closure } from "./rooms/closures";
import type { AuditRecord, EventRecord, MailRecord } from "./jobs/events";
import type { FileEntry } from "./files/file-tree";
import type { HabitsRecord } from "./rooms/habits";
import type { Instant } from "./jobs/ids";
import type { ParallelTerms } from "./gangs/parallel";
import type { RevisionChanges } from "./jobs/revisions";
import type { Policy } from "./rooms/policy";
import type { Pc } from "./machines/pc";
import type { Adapter } from "./machines/power";
import type { Capabilities } from "./machines/capabilities";
import type { Resources } from "./machines/resources";
import type { PoolRules, ShareRecord } from "./pool/rules";
import type { SharedStore } from "./gangs/shared-store";
import type { PilotRecord, PilotScript, SiteRecord } from "./pool/sites";
import type { AdminState, AttemptState, Isolation, JobCounts } from "./jobs/states";
import type { Template } from "./template/template";
import type { SharedFolders } from "./rooms/shared-folders";
import type { SoftwareRecord } from "./software/software";
import type { Timetable } from "./rooms/timetable";
import type { NodeRecord, WorkflowContents, WorkflowPart } from "./workflows/workflow";

export interface Hold {
  state: "held";
  code: number;
  subcode?: number;
  reason: string;
  /** If it is held because its program has failed. */
  errorLine?: string;
  cause?: string;
}

/** All the jobs of a batch that have no row yet share one status. */
export type RowlessStatus = { state: "queued" } | Hold | { state: "cancelled"; reason: string };

/** A process ends with a code, or by a signal. */
export type Exit = { code: number } | { signal: number };

export interface Usage {
  runSeconds: number;
  /** Absent for a job that ended before it was first looked at. */
  peakMemoryMiB?: number;
}

export type JobStatus =
  | RowlessStatus
  | { state: "blocked" }
  | { state: "active" }
  | { state: "succeeded"; exit: Exit; usage: Usage; notices: string[] }
  /** Without `exit` if the program could not be started. It has a `cause` only if its message names its own values. */
  | {
      state: "failed";
      reason: string;
      errorLine?: string;
      cause?: string;
      exit?: Exit;
      usage: Usage;
      notices: string[];
    };

/** The logarithms of the run times of jobs that have succeeded, as they would be on a machine of 1,000,000 KFlops. */
export interface RunTimeSums {
  jobs: number;
  logSum: number;
  logSquares: number;
}

/** What a batch remembers that is not worth a column. */
export interface BatchMemo {
  /** The user has been told by e-mail that something went wrong. */
  troubleMailed?: boolean;
  /** How many of its active jobs are waiting in line on their machines. */
  sentAhead?: number;
  /** When the jobs without rows last changed state, if they have since submission. */
  rowlessSince?: Instant;
  /** `on` while it is paused for failing everywhere, and `spent` afterwards, since that happens only once. */
  pause?: "on" | "spent";
  /** Machines that get none of its jobs for now. */
  avoided?: { machine: string; until: Instant }[];
  /** Of the jobs that have succeeded. */
  succeeded?: { jobs: number; seconds: number };
  pace?: RunTimeSums;
  /** When one of its jobs last got a machine, or was released or rerun. */
  waitingSince?: Instant;
  /** That of the user's last batch of this name, at submission. */
  earlierPace?: RunTimeSums;
  /** The longest that one of its jobs had run when its pilot's time was up. */
  outlastedSeconds?: number;
  /** One of its inputs is an archive, which may well hold software. */
  hasArchive?: boolean;
  /** One of its jobs left more in its folder than an agent that cannot select outputs could return. */
  leavesTooMuch?: boolean;
  /** A revision has an entry once the portal has pulled its images, with those that could not be described before. */
  pulledImages?: Partial<Record<number, PulledImage[]>>;
  /** By the id of its software, the platforms for which that is ready, separated by commas. */
  softwarePlatforms?: Partial<Record<string, string>>;
  /** How long it has been finished, between its ends and its reruns. */
  dormantMs?: number;
  /** The job that was last evicted after repeated losses, for as long as it has neither ended nor saved its state. */
  losing?: { index: number; advice: string };
  /** It builds software. */
  isBuild?: boolean;
}

/** A workflow has a record of this kind too. Its size and counts are then of its nodes. */
export interface BatchRecord {
  id: number;
  kind: "jobs" | "workflow";
  /** For a batch that a workflow has made. */
  part: WorkflowPart | null;
  /** The user's name. */
  owner: string;
  name: string;
  /** As in its template, which is too large to read for a listing. */
  folder: string | null;
  /** Chosen by the client, so that it can safely send a submission again. */
  submissionKey: string | null;
  size: number;
  counts: JobCounts;
  /** Every job below this index has a row. */
  cursor: number;
  rowless: RowlessStatus;
  /** Attributes that have been changed for all its jobs since submission. */
  edits: AdTexts;
  memo: BatchMemo;
  /** Rises whenever the counts change. The API calls it `revision`. */
  changeCount: number;
  /** That of the jobs without rows. Any job with an earlier one takes it up when it starts from the beginning. */
  currentRevision: number;
  /** It is later than the current one while only chosen jobs have been given it. */
  latestRevision: number;
  submittedAt: Instant;
  finishedAt: Instant | null;
}

/** One revision of a batch, which never changes. */
export interface BatchContents {
  batchId: number;
  revision: number;
  template: Template;
  files: FileEntry[];
  /** Absent for what was submitted. */
  revised?: { at: Instant; changes: RevisionChanges };
}

/** The last whole state that a job saved. */
export interface Checkpoint {
  /** Counted over all the job's attempts, from 1. */
  number: number;
  attempt: number;
  /** How long that attempt had run. */
  runSeconds: number;
  products: Product[];
  /** Absent if the program wrote it itself. */
  snapshot?: SnapshotFacts & {
    /** As in the record of the attempt that took it. */
    editedArguments: string | null;
    /** The last attempt that went on from it. */
    restoredIn?: number;
    /** After this many attempts, the job stopped waiting for a machine that can restore it. */
    waivedAfter?: number;
  };
  /** The snapshot before a snapshot, in case the later one cannot be restored. */
  earlier?: Checkpoint;
}

export interface JobRecord {
  batchId: number;
  index: number;
  firstItem: number;
  itemCount: number;
  /** That of its live attempt, of its next, or of the one with which it finished. */
  revision: number;
  status: JobStatus;
  /** The number of the latest attempt. */
  attempts: number;
  /** Attempts in which the program was started. */
  starts: number;
  /** Runs that ended badly by the job's own doing. These spend retries. */
  failures: number;
  /** Attempts that an owner's return or a lost machine cut short. */
  evictions: number;
  /** Attempts in a row that a machine could not set up or return. */
  faults: number;
  /** Attempts in which the program ran to its end. */
  completions: number;
  holds: number;
  /** Of the attempts that have ended. */
  runSeconds: number;
  lastExit: Exit | null;
  /** Its outputs are the result of an attempt before a rerun, and only a success replaces them. */
  keepsResult: boolean;
  /** These come before the batch's. */
  edits: AdTexts;
  checkpoint: Checkpoint | null;
  losses: Losses | null;
  /** Where the latest attempt ran. */
  machine: string | null;
  startedAt: Instant | null;
  changedAt: Instant;
}

export interface AttemptNode {
  number: number;
  machine: string;
  /** Where the machine was at the time. */
  room: string;
  resources: Resources;
  /** The MPI ranks that it runs. Null for any other job. */
  ranks: number | null;
}

export interface AttemptRecord {
  batchId: number;
  index: number;
  number: number;
  revision: number;
  state: AttemptState;
  nodes: [AttemptNode, ...AttemptNode[]];
  /** Why it ended, unless it ran to a good end. */
  reason: string | null;
  /** If it was cut short, the work that must be done again: its run time since its last checkpoint. */
  lostSeconds: number | null;
  /** The id of the gang on whose reserved cores it was started. */
  backfillFor: string | null;
  /** The edit of its job's `Arguments` that it was given, for a replay after later edits. */
  editedArguments: string | null;
  /** If it takes turns with others on one allocation, the id of the first of them. */
  line: string | null;
  /** The times that it has spent frozen, which are no part of its run time. */
  freezes: Freeze[] | null;
  /** What the nodes of a live gang have shared. */
  shared: SharedStore | null;
  /** When the job began to wait for this attempt. */
  queuedAt: Instant;
  assignedAt: Instant;
  startedAt: Instant | null;
  endedAt: Instant | null;
}

export const OUTPUT_ROLES = ["stdout", "stderr", "file", "folder"] as const;
export type OutputRole = (typeof OUTPUT_ROLES)[number];

/** Something that an attempt left behind, as its agent reports it. */
export interface Product {
  role: OutputRole;
  /** Inside the job's folder. Standard output and error are named for their roles. */
  path: string;
  hash: string;
  sizeBytes: number;
  executable: boolean;
  /** In base 64. If it is absent, the blob store has the bytes. */
  content?: string;
  /** A stream that the machine has written to its file in a shared folder. */
  isInPlace?: boolean;
}

export interface OutputRecord extends Omit<Product, "isInPlace"> {
  batchId: number;
  index: number;
  item: number;
  /** Where the description puts it. Null for a stream that the description does not ask for, or that is there already. */
  destination: string | null;
}

/** Tells one of a job's outputs from its others. */
export const outputKeyOf = ({ role, path }: Pick<Product, "role" | "path">): string => `${role} ${path}`;

/** Drops a job's earlier outputs. */
export interface Discard {
  batchId: number;
  index: number;
  /** The keys of those to drop, unless it is all of them. */
  only?: string[];
}

export interface MachineRecord {
  name: string;
  /** For a pilot's machine, the name of its site. */
  room: string;
  pilotId: number | null;
  /** Null once revoked. */
  credentialHash: string | null;
  enrolledBy: string;
  admin: AdminState;
  /** Why an admin has taken it out of use. */
  adminReason: string | null;
  resources: Resources;
  attributes: AdTexts;
  isolation: Isolation;
  version: string;
  capabilities: Capabilities;
  adapter: Adapter | null;
  /** Null if its agent is of the first release. */
  pc: Pc | null;
  /**
   * Hashes of the secrets with which its PC may come back as this machine: the tokens that it has shown, also when they
   * are used up or expired. Null if it has never shown one.
   */
  returnKeys: string[] | null;
  /** Set while it sleeps, with the time at which it will wake by itself, if it will. */
  sleep: { alarmAt: Instant | null } | null;
  /** Wake-ups in a row after which it did not come, or did not stay. */
  failedWakes: number;
  setAside: SetAside | null;
  lastSeenAt: Instant;
}

/** For a machine that failed jobs which then succeeded elsewhere. */
export interface SetAside {
  reason: string;
  /** Null once it is being probed, with one job at a time. */
  until: Instant | null;
  /** Probes that it has failed. */
  probes: number;
}

export interface RoomRecord {
  name: string;
  policy: Policy;
  timeZone: string;
  /** Those that differ from the usual. */
  parallel: Partial<ParallelTerms>;
  energy: Partial<EnergyTerms>;
  sharedFolders: Partial<SharedFolders>;
  timetable: Timetable;
  /** The bundle that an admin has asked its agents to run. */
  agentUpdate: AgentUpdate | null;
  /** Whether its network was fast before each change, oldest first, for reports on the jobs that ran then. */
  formerNetworks: { isFast: boolean; until: Instant }[];
  /** It is kept, unseen, for the revoked machines that name it. */
  isRemoved: boolean;
}

export interface AgentUpdate {
  hash: string;
  /** A bundle that did not start is tried again only when it is asked for again. */
  requestedAt: Instant;
}

/** A room as its machines know it. */
export interface RoomTerms extends Pick<RoomRecord, "name" | "policy" | "timeZone" | "parallel"> {
  /** Those of the groups that its policy names. */
  members?: string[];
  sharedFolders?: Partial<SharedFolders>;
  closures?: Closure[];
}

export interface EnrolmentRecord {
  tokenHash: string;
  room: string;
  createdBy: string;
  usesLeft: number;
  /** Null for a token that the first release made. */
  createdAt: Instant | null;
  /** For the agent beside the portal, which keeps its name when the pool moves to other hardware. It is not stored. */
  isForLocalAgent?: true;
  /** The PCs that have been revoked since it was made. They still have it on their disks. */
  barred: Pc[];
  expiresAt: Instant;
}

export type Assignment = Pick<AttemptRecord, "batchId" | "index" | "number" | "assignedAt" | "nodes">;

/** The rows that one commit writes. Each replaces the row with the same key. */
export interface Changes {
  rooms: RoomRecord[];
  enrolments: EnrolmentRecord[];
  machines: MachineRecord[];
  batches: BatchRecord[];
  contents: BatchContents[];
  jobs: JobRecord[];
  attempts: AttemptRecord[];
  /** The nodes of those that are new, or that have been given more memory or disk. */
  assignments: Assignment[];
  outputs: OutputRecord[];
  /** Outputs that are stored only if their job has none of the same role and path. */
  supplements: OutputRecord[];
  discards: Discard[];
  events: EventRecord[];
  workflows: WorkflowContents[];
  nodes: NodeRecord[];
  rules: PoolRules[];
  shares: ShareRecord[];
  mails: MailRecord[];
  audits: AuditRecord[];
  habits: HabitsRecord[];
  ledger: LedgerEntry[];
  sites: SiteRecord[];
  pilots: PilotRecord[];
  pilotScripts: PilotScript[];
  software: SoftwareRecord[];
  /** The names of machines whose rows are dropped, since their pilots have left. */
  departures: string[];
}

export interface StoredBatch {
  record: BatchRecord;
  /** The oldest first. */
  revisions: BatchContents[];
  rowsFromCursor: number[];
}

export interface StoredWorkflow {
  record: BatchRecord;
  /** Its latest revision. */
  contents: WorkflowContents;
  nodes: NodeRecord[];
  /** Those of its batches, oldest first. */
  outputs: (OutputRecord & { node: number })[];
}

/** What a portal needs to carry on. Finished work is left in the database. */
export interface Snapshot {
  lastBatchId: number;
  lastPilotId: number;
  software: SoftwareRecord[];
  sites: SiteRecord[];
  pilots: PilotRecord[];
  rooms: RoomRecord[];
  enrolments: EnrolmentRecord[];
  machines: MachineRecord[];
  rules: Partial<PoolRules>;
  habits: HabitsRecord[];
  shares: ShareRecord[];
  batches: StoredBatch[];
  workflows: StoredWorkflow[];
  /** Batches whose submission keys still count, open or finished. */
  keyedBatches: BatchRecord[];
  jobs: JobRecord[];
  attempts: AttemptRecord[];
}

/** What a job's row would hold, if it had one. */
export function rowlessRecord(batch: BatchRecord, index: number): JobRecord {
  const tallies = {
    attempts: 0,
    starts: 0,
    failures: 0,
    evictions: 0,
    faults: 0,
    completions: 0,
    holds: 0,
    runSeconds: 0,
  };
  const history = {
    revision: batch.currentRevision,
    lastExit: null,
    keepsResult: false,
    edits: {},
    checkpoint: null,
    losses: null,
    machine: null,
    startedAt: null,
    changedAt: batch.memo.rowlessSince ?? batch.submittedAt,
  };
  return { batchId: batch.id, index, firstItem: index, itemCount: 1, status: batch.rowless, ...tallies, ...history };
}

/** How long a repeated submission key gives back the same batch. */
export const SUBMISSION_KEY_LIFE_MS = 24 * 3_600_000;
