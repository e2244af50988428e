import type { Context } from "@/lib/classad";
import { Matchmaker } from "@/lib/matchmaker";
import type {
  BatchRecord,
  EnrolmentRecord,
  Instant,
  PoolRules,
  RoomRecord,
  SoftwareRecord,
  WorkOrder,
} from "@/lib/model";
import { Knowledge } from "./placement/knowledge";
import { Journal, type Order } from "./journal";
import { Ledger } from "./ledger";
import type { Attempt, Batch, Job, Line, Machine, Pilot, Sender, Site, Sweep, Workflow } from "./state";

export interface PoolSettings {
  /** How long the attempts of a machine that is cut off are waited for. */
  leaseMs: number;
  /** For `random()` in expressions. */
  random: () => number;
  /** A simulation whose agents run nothing gives every job this order, since writing one is half the cost of a job. */
  blankOrder?: WorkOrder;
  /** Told of an error of the portal's own, for which a batch is set aside. Without this it is thrown, so that a test fails. */
  onDefect?: (error: unknown) => void;
  /** Decrypts the owner's secrets in an order that is about to be sent. Throws a refusal if it cannot. */
  decryptOrder?: (order: WorkOrder, owner: string) => WorkOrder;
}

/** The scheduling state. Only commands change it, and each notes its changes in the journal. */
export class Pool {
  readonly rooms = new Map<string, RoomRecord>();
  /** By the token's hash. */
  readonly enrolments = new Map<string, EnrolmentRecord>();
  readonly machines = new Map<string, Machine>();
  readonly machinesByCredential = new Map<string, Machine>();
  readonly sites = new Map<string, Site>();
  /** Those that have not ended, the oldest first. */
  readonly pilots = new Map<number, Pilot>();
  readonly batches = new Map<number, Batch>();
  /** Those that have open nodes. */
  readonly workflows = new Map<number, Workflow>();
  /** Workflows in which something has happened that may let a node move on. */
  readonly changedWorkflows = new Set<Workflow>();
  /** Workflows with steps that wait for their owner to have fewer unfinished jobs. */
  readonly workflowsAwaitingRoom = new Set<Workflow>();
  /** By owner and submission key, oldest first. */
  readonly keyedBatches = new Map<string, BatchRecord>();
  readonly attempts = new Map<string, Attempt>();
  readonly lines = new Map<string, Line>();
  /** The attempts that wait in them. */
  readonly sentAhead = new Map<string, Attempt>();
  /** Those that have begun, or have moved up, since jobs were last sent ahead. */
  readonly shortLines = new Set<Line>();
  /** The number of the last subqueue whose claim on the lines has been looked at. */
  claimsSeen = 0;
  readonly software = new Map<string, SoftwareRecord>();
  readonly matchmaker = new Matchmaker();
  readonly journal = new Journal();
  readonly knowledge = new Knowledge();
  readonly ledger = new Ledger(this.rooms);
  lastBatchId = 0;
  lastPilotId = 0;
  loadedAt: Instant = 0;
  /** When each room's latest closure ended, if that was after `loadedAt`. */
  readonly reopenedAt = new Map<string, Instant>();
  reconsideredAt: Instant = 0;
  /** When to look next at what batches need of their software. */
  softwareReviewAt: Instant = 0;
  /** When each wake-up of the last minute began. */
  recentWakes: Instant[] = [];
  /** Each batch's round of periodic expressions that is under way, in the order of their turns. */
  readonly sweeps = new Map<Batch, Sweep>();
  /** Those that could not be worked out and are yet to be held, each with its cause. */
  readonly faultyBatches = new Map<Batch, string>();
  readonly faultyJobs = new Map<Job, string>();

  constructor(readonly settings: PoolSettings) {}

  get rules(): PoolRules {
    return this.matchmaker.shares.rules;
  }

  contextAt(now: Instant): Context {
    return { nowSeconds: now / 1000, random: this.settings.random };
  }

  /** The sender, unless a newer connection has taken its place. */
  machineOf({ machine: name, connection }: Sender): Machine | undefined {
    const machine = this.machines.get(name);
    return machine?.link.state === "online" && machine.link.connection === connection ? machine : undefined;
  }

  /** The attempt, if it is still live and is this machine's. */
  attemptOn(machine: Machine | undefined, id: string): Attempt | undefined {
    const attempt = this.attempts.get(id) ?? this.sentAhead.get(id);
    return attempt?.machine === machine ? attempt : undefined;
  }

  /** A machine that is cut off is told nothing. What it missed is settled when it says hello again. */
  tell({ link }: Machine, order: Order): void {
    if (link.state === "online") this.journal.effects.push({ connection: link.connection, order });
  }
}

export const submissionKeyOf = (owner: string, key: string): string => `${owner}\n${key}`;
