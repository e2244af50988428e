// What the engine commits and loads: everything that must survive a restart.

import type { AdTexts } from "@/lib/classad";
import type { FileEntry } from "./file-tree";
import type { Instant } from "./ids";
import type { Resources } from "./resources";
import type { AdminState, AttemptState, Isolation, JobCounts } from "./states";
import type { Template } from "./template/template";

export interface Hold {
  state: "held";
  code: number;
  reason: string;
}

/** All the jobs of a batch that have no row yet share one status. */
export type RowlessStatus = { state: "queued" } | Hold | { state: "cancelled"; reason: string };

/** A process ends with a code, or by a signal. */
export type Exit = { code: number } | { signal: number };

export interface Usage {
  runSeconds: number;
}

export type JobStatus =
  | RowlessStatus
  | { state: "blocked" }
  | { state: "active" }
  | { state: "succeeded"; exit: Exit; usage: Usage; notices: string[] }
  /** Without `exit` if the program could not be started. */
  | { state: "failed"; reason: string; exit?: Exit; usage: Usage; notices: string[] };

export interface BatchRecord {
  id: number;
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
  /** Rises whenever the counts change. */
  revision: number;
  submittedAt: Instant;
  finishedAt: Instant | null;
}

/** Frozen at submission. */
export interface BatchContents {
  batchId: number;
  template: Template;
  files: FileEntry[];
}

export interface JobRecord {
  batchId: number;
  index: number;
  firstItem: number;
  itemCount: number;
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
  /** Where the latest attempt ran. */
  machine: string | null;
  startedAt: Instant | null;
  changedAt: Instant;
}

export interface AttemptNode {
  number: number;
  machine: string;
  resources: Resources;
}

export interface AttemptRecord {
  batchId: number;
  index: number;
  number: number;
  state: AttemptState;
  nodes: [AttemptNode, ...AttemptNode[]];
  /** Why it ended, unless it ran to a good end. */
  reason: string | null;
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
}

export interface OutputRecord extends Product {
  batchId: number;
  index: number;
  item: number;
  /** Where the description puts it. Null for a stream that the description does not ask for. */
  destination: string | null;
}

export interface MachineRecord {
  name: string;
  room: string;
  /** Null once revoked. */
  credentialHash: string | null;
  enrolledBy: string;
  admin: AdminState;
  resources: Resources;
  attributes: AdTexts;
  isolation: Isolation;
  version: string;
  lastSeenAt: Instant;
}

export const POLICY_PRESETS = ["dedicated"] as const;
export type PolicyPreset = (typeof POLICY_PRESETS)[number];

/** Expressions that are set replace the preset's. */
export interface Policy {
  preset: PolicyPreset;
  start?: string;
  preempt?: string;
}

export interface RoomRecord {
  name: string;
  policy: Policy;
  timeZone: string;
}

export interface EnrolmentRecord {
  tokenHash: string;
  room: string;
  createdBy: string;
  usesLeft: number;
  expiresAt: Instant;
}

/** The rows that one commit writes. Each replaces the row with the same key. */
export interface Changes {
  rooms: RoomRecord[];
  enrolments: EnrolmentRecord[];
  machines: MachineRecord[];
  batches: BatchRecord[];
  contents: BatchContents[];
  jobs: JobRecord[];
  attempts: AttemptRecord[];
  outputs: OutputRecord[];
}

/** What a portal needs to carry on. Finished work is left in the database. */
export interface Snapshot {
  lastBatchId: number;
  rooms: RoomRecord[];
  enrolments: EnrolmentRecord[];
  machines: MachineRecord[];
  batches: { record: BatchRecord; contents: BatchContents; rowsFromCursor: number[] }[];
  /** Batches whose submission keys still count, open or finished. */
  keyedBatches: BatchRecord[];
  jobs: JobRecord[];
  attempts: AttemptRecord[];
}

/** What a job's row would hold, if it had one. */
export function rowlessRecord(batch: BatchRecord, index: number): JobRecord {
  const tallies = { attempts: 0, starts: 0, failures: 0, evictions: 0, faults: 0 };
  const history = { machine: null, startedAt: null, changedAt: batch.finishedAt ?? batch.submittedAt };
  return { batchId: batch.id, index, firstItem: index, itemCount: 1, status: batch.rowless, ...tallies, ...history };
}

/** How long a repeated submission key gives back the same batch. */
export const SUBMISSION_KEY_LIFE_MS = 24 * 3_600_000;
