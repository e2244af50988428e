import type { Subqueue, LimitUse, Offer, TimeLimits } from "@/lib/matchmaker";
import type {
  AgentFaults,
  AttemptEnd,
  AttemptNode,
  AttemptRecord,
  BatchRecord,
  FileEntry,
  FileTree,
  Instant,
  JobRecord,
  LinkState,
  MachineRecord,
  NodeRecord,
  PilotRecord,
  Plan,
  RangeSet,
  Resources,
  RoomRecord,
  SelftestOutcome,
  Sensed,
  SiteRecord,
  WorkflowDefinition,
} from "@/lib/model";

/** One state of a batch's settings and files. Its plan has its number. */
export interface Revision {
  plan: Plan;
  files: FileTree;
}

/** A batch that still has open jobs. */
export interface Batch {
  record: BatchRecord;
  /** By number. */
  revisions: Map<number, Revision>;
  /** Jobs that have never been dispatched or edited. */
  rowless: RangeSet;
  /** Open jobs that have rows. */
  jobs: Map<number, Job>;
  watch?: Watch;
}

/** What the safeguards have seen of a batch. It is not committed, so after a restart they start counting again. */
export interface Watch {
  /** The jobs that have failed while none had succeeded, and where. */
  failed: { jobs: Set<number>; machines: Set<string> };
  /** By machine, the jobs that have failed quickly there since it last had a success. */
  streaks: Map<string, Job[]>;
  /** Machines on which a job has succeeded. */
  proven: Set<string>;
  /** By machine that is being avoided, its failed jobs that have yet to succeed elsewhere, and how many have. */
  suspects: Map<string, { open: Set<number>; cleared: number; cause: string }>;
  /** By job, how often it has been tried elsewhere or copied. */
  moves: Map<number, number>;
}

/** One round of a batch's periodic expressions. Each step applies them to a job, or to a run of jobs that are alike. */
export type Sweep = Iterator<(now: Instant) => void, void>;

export interface Job {
  record: JobRecord;
  batch: Batch;
  attempt: Attempt | undefined;
  /** A straggler's second live attempt. It takes the place of the first if that ends without a result. */
  copy?: Attempt;
  /** A copy has run beside it. This is not committed, so a restart remembers only a copy that is still live. */
  hasRunTwiceAtOnce?: boolean;
}

/** A live attempt, on one machine. A gang has one of these for each node, all with one record, and its job holds node 0. */
export interface Attempt {
  id: string;
  record: AttemptRecord;
  node: AttemptNode;
  job: Job;
  machine: Machine;
  limits: LimitUse;
  gang?: LiveGang;
  line?: Line;
  timeLimits?: TimeLimits;
  /** The jobs for which its machine has asked it to make way. */
  displacedBy?: Subqueue;
  /** It has been asked to leave, since its room's limits on cores or users have tightened. */
  isOverRoomLimit?: boolean;
  /** It has been asked to save its state before a class. */
  isWarned?: boolean;
  /** When it was last judged whether it should stay frozen. */
  reviewedAt?: Instant;
  /** Those that its agent has given for not taking a snapshot. */
  reasonsNotSaved?: Set<string>;
  /** Its agent has said that it has changed nothing outside its folder so far. */
  hasNoSideEffects?: boolean;
}

/** Attempts of one batch that take turns on one allocation. Their agent runs them in order, and one at a time. */
export interface Line {
  name: string;
  /** The one that has the allocation. Only this one is among its machine's attempts, and among the pool's. */
  holder: Attempt;
  /** Those that were sent ahead, in order. */
  waiting: Set<Attempt>;
  /** Where further jobs come from, and until when. Without this, the line runs out and its allocation is free again. */
  source?: { subqueue: Subqueue; needs: Resources; until: Instant };
}

/** Nothing here is committed or acknowledged, so after a restart the agents say it all again. */
export interface LiveGang {
  members: Attempt[];
  ready: Set<Attempt>;
  ended: Map<Attempt, Exited>;
  isStopping: boolean;
}

export type Exited = Extract<AttemptEnd, { kind: "exited" }>;

/** The gateway's number for one WebSocket. It fences whatever an older socket still delivers. */
export type Connection = number;

export type Link =
  | { state: "online"; connection: Connection }
  /** Cut off, but its attempts may well be running. */
  | { state: "suspect"; leaseEndsAt: Instant }
  | { state: Extract<LinkState, "offline" | "asleep"> }
  /** It has been sent so many packets, and has yet to say hello. */
  | { state: "waking"; packets: number; nextAt: Instant };

export interface Machine {
  record: MachineRecord;
  link: Link;
  /** Whether its agent said that it was stopping, as its last link closed. */
  hasLeft?: boolean;
  sensed: Sensed;
  attempts: Set<Attempt>;
  free: Resources;
  /** What its agent offers, while that is less than its attempts hold. */
  shrinksTo: Resources | undefined;
  offer: Offer | undefined;
  activitySince: Instant;
  /** Its KFlops, in millions. */
  speed: number;
  /** After it turned a job away, it is offered nothing until then. */
  restsUntil: Instant | undefined;
  /** When it answered a wake-up, until it has shown that it stays awake. */
  wokenAt: Instant | undefined;
  /** After a wake-up has failed, there is no other until then. */
  wakeableAt: Instant;
  faults: AgentFaults;
  selftest?: SelftestOutcome;
  bundle: string | null;
  /** Where other machines can reach it, the best first. */
  addresses: string[];
  /** By their keys, how many bytes it has of the large things in its cache. */
  cached?: Map<string, number>;
  bytesPerSecond?: number;
  /** The latest batch with many small inputs that it was given. Its agent does not list those. */
  lastBulkyBatch?: number;
  /** The pilot that brought it, and when its jobs must have ended, as of its latest hello. */
  pilot: Pilot | undefined;
  endsAt: Instant | undefined;
}

export interface Site {
  record: SiteRecord;
  room: RoomRecord;
  /** Those that have not ended, the oldest first. */
  pilots: Set<Pilot>;
  /** Why its scheduler did not answer when it was last asked. */
  outage: string | null;
}

export interface Pilot {
  record: PilotRecord;
  site: Site;
  machines: Set<Machine>;
  /** Since when its scheduler has listed it as running. */
  seenRunningAt: Instant | undefined;
  /** When a job last stopped running on it. Those that its agents turn away do not keep it from being idle. */
  workedAt: Instant | undefined;
}

/** Who sent a message. */
export interface Sender {
  machine: string;
  connection: Connection;
}

/** A file in a workflow's folder, and the node that wrote it if it did not come from the submitter. */
export type WorkflowFile = FileEntry & { by?: number };

export interface Workflow {
  record: BatchRecord;
  definition: WorkflowDefinition;
  /** The submitter's folder as it would be by now, by path. */
  files: Map<string, WorkflowFile>;
  nodes: WorkflowNode[];
}

export interface WorkflowNode {
  record: NodeRecord;
  workflow: Workflow;
  parents: WorkflowNode[];
  /** The nodes that its own DAG file has added. */
  inner: WorkflowNode[];
  /** That of the step which is under way. */
  batch: BatchRecord | undefined;
}
