import type { Offer } from "@/lib/matchmaker";
import type {
  AttemptRecord,
  BatchRecord,
  FileTree,
  Instant,
  JobRecord,
  LinkState,
  MachineRecord,
  OwnerState,
  Plan,
  RangeSet,
  Resources,
} from "@/lib/model";

/** A batch that still has open jobs. */
export interface Batch {
  record: BatchRecord;
  plan: Plan;
  files: FileTree;
  /** Jobs that have never been dispatched or edited. */
  rowless: RangeSet;
  /** Open jobs that have rows. */
  jobs: Map<number, Job>;
}

export interface Job {
  record: JobRecord;
  batch: Batch;
  attempt: Attempt | undefined;
}

/** A live attempt. */
export interface Attempt {
  id: string;
  record: AttemptRecord;
  job: Job;
  machine: Machine;
}

/** The gateway's number for one WebSocket. It fences whatever an older socket still delivers. */
export type Connection = number;

export type Link =
  | { state: "online"; connection: Connection }
  /** Cut off, but its attempts may well be running. */
  | { state: "suspect"; leaseEndsAt: Instant }
  | { state: Extract<LinkState, "offline"> };

export interface Machine {
  record: MachineRecord;
  link: Link;
  owner: OwnerState;
  attempts: Set<Attempt>;
  free: Resources;
  offer: Offer | undefined;
  /** After it turned a job away, it is offered nothing until then. */
  restsUntil: Instant | undefined;
}

/** Who sent a message. */
export interface Sender {
  machine: string;
  connection: Connection;
}
