// Remote clusters and grids, and the pilots that are sent to them.

import type { AdTexts } from "@/lib/classad";
import type { Instant } from "../jobs/ids";
import { countOf } from "../limits";
import type { NETWORKS } from "../gangs/parallel";
import { invalid } from "../errors/refusal";
import { isEncrypted } from "../security/secrets";
import type { Capabilities } from "../machines/capabilities";
import type { Isolation } from "../jobs/states";

export const SITE_KINDS = ["slurm", "torque", "pbspro", "sge", "htcondor", "arc"] as const;
export type SiteKind = (typeof SITE_KINDS)[number];

export const SITE_KIND_NAMES: Record<SiteKind, string> = {
  slurm: "Slurm",
  torque: "Torque",
  pbspro: "PBS Pro",
  sge: "Grid Engine",
  htcondor: "HTCondor",
  arc: "ARC",
};

/** ARC is reached by `rest`, and every other kind by its commands. */
export type SiteAccess =
  | { by: "local" }
  /** `hostKey` is a key's type and its base 64, as in `known_hosts`. No other key is accepted. */
  | { by: "ssh"; host: string; port: number; user: string; hostKey: string }
  /** `authority` is a certificate in PEM form, which is then trusted in place of the usual ones. */
  | { by: "rest"; url: string; authority: string | null };

export const SITE_SECRETS = ["sshKey", "certificate", "token"] as const;
/** `certificate` is in PEM form, and holds its private key too. */
export type SiteSecrets = Partial<Record<(typeof SITE_SECRETS)[number], string>>;

/** Whether its secrets are still as they were stored, because the portal lacks the key that they were encrypted with. */
export const areUnreadable = (secrets: SiteSecrets): boolean =>
  Object.values(secrets).some((text) => text && isEncrypted(text));

export const UNREADABLE_SECRETS =
  "Its key, certificate or token was encrypted with a secret.key that this portal does not have.";

/** A pool's file has no secrets, so a site that was made from one has none until an admin gives them. */
export const lacksSecrets = ({ settings, secrets }: Pick<SiteRecord, "settings" | "secrets">): boolean =>
  settings.access.by !== "local" && !Object.values(secrets).some(Boolean);

export const NO_SECRETS = "It has yet to be given its key, certificate or token.";

/** What goes into every request to the site's scheduler. */
export interface RequestTerms {
  queue: string | null;
  account: string | null;
  /** In the scheduler's own syntax, without `#SBATCH` or the like. */
  directives: string[];
  /** What a node must have, by the scheduler's names. */
  properties: string[];
  /** Grid Engine's. */
  parallelEnvironment: string;
  /** Shell lines that run before each of the scheduler's commands. */
  loginSetup: string[];
  /** Shell lines that run on each node before its agent. They must leave `node` on the path. */
  nodeSetup: string[];
  /** Folders on the nodes that jobs may read, beside the system's. */
  sharedFolders: string[];
}

export interface SiteShape {
  coresPerNode: number;
  /** How many jobs or ranks share a node, each with an equal part of its cores. Null for one to a core. */
  workersPerNode: number | null;
  nodeMemoryMiB: number;
  maxRankMemoryMiB: number | null;
  maxRanks: number | null;
  wholeNodes: boolean;
  network: (typeof NETWORKS)[number];
  gigabits: number;
  software: string[];
  /** Laid over its machines' ads. */
  attributes: AdTexts;
}

export interface PilotTerms {
  /** For serial work. A gang's pilot has as many as the gang needs. */
  nodesPerPilot: number;
  maxPilots: number;
  maxCores: number | null;
  /** The longest that a pilot asks for. */
  walltimeMinutes: number;
  /** How long work waits for the campus before a pilot is sent for it. */
  waitMinutes: number;
  idleMinutes: number;
  pollSeconds: number;
  /** If there are any of either, only the jobs of these users and of these groups' members go there. */
  users: string[];
  groups: string[];
  /** Each pilot serves one user, whose jobs may then run without a sandbox, as the site's account. */
  trustsUsers: boolean;
  isEnabled: boolean;
}

export interface SiteSettings extends RequestTerms, SiteShape, PilotTerms {
  kind: SiteKind;
  access: SiteAccess;
  /** Where its nodes reach the portal. */
  portalUrl: string;
}

export const USUAL_SITE: Omit<SiteSettings, "kind" | "portalUrl" | "coresPerNode" | "nodeMemoryMiB"> = {
  access: { by: "local" },
  queue: null,
  account: null,
  directives: [],
  properties: [],
  parallelEnvironment: "smp",
  loginSetup: [],
  nodeSetup: [],
  sharedFolders: [],
  workersPerNode: null,
  maxRankMemoryMiB: null,
  maxRanks: null,
  wholeNodes: false,
  network: "ethernet",
  gigabits: 1,
  software: [],
  attributes: {},
  nodesPerPilot: 1,
  maxPilots: 10,
  maxCores: null,
  walltimeMinutes: 240,
  waitMinutes: 5,
  idleMinutes: 5,
  pollSeconds: 30,
  users: [],
  groups: [],
  trustsUsers: false,
  isEnabled: true,
};

/** For a site whose admin has not said how much its nodes have. */
export const USUAL_MEMORY_PER_CORE_MIB = 2_048;

export interface SiteRecord {
  name: string;
  settings: SiteSettings;
  secrets: SiteSecrets;
  /** Starts the scheduler's name for each of its pilots. It is random, so that two portals can share an account. */
  tagPrefix: string;
  createdBy: string;
  /** What its latest agent found, which is a better guide to the next than the settings alone. */
  seen: { attributes: AdTexts; isolation: Isolation; diskKiB: number; capabilities?: Capabilities } | null;
  /** Until a pilot has worked again. No pilot is sent before `retryAt`. */
  trouble: { message: string; failures: number; at: Instant; retryAt: Instant } | null;
  /** It is kept, unseen and without its secrets, for the pilots that name it. */
  isRemoved: boolean;
}

/** What one pilot asks its scheduler for. */
export interface PilotShape {
  nodes: number;
  coresPerNode: number;
  /** It divides `coresPerNode`. */
  workersPerNode: number;
  nodeMemoryMiB: number;
  minutes: number;
  wholeNodes: boolean;
}

/**
 * `recorded` is the intent, which is committed before the scheduler hears of it. One that is `leaving` is no longer
 * wanted, but its scheduler may still have it.
 */
export const PILOT_STATES = ["recorded", "queued", "running", "leaving", "ended"] as const;
export type PilotState = (typeof PILOT_STATES)[number];

export interface PilotRecord {
  id: number;
  site: string;
  state: PilotState;
  shape: PilotShape;
  /** It then takes parallel jobs, and no others. */
  isForGangs: boolean;
  /** The one user whom it serves, at a site that trusts its users. */
  user: string | null;
  /** Of its enrolment token, while that can be used. */
  tokenHash: string | null;
  /** How many agents have enrolled. */
  agents: number;
  schedulerId: string | null;
  /** What the scheduler says of it while it waits, and later why it left. */
  note: string | null;
  hasFailed: boolean;
  /** Attempts that ran to their end on it, and the time that they had. */
  jobs: number;
  usefulCoreSeconds: number;
  recordedAt: Instant;
  /** When it was last about to be submitted. */
  submittedAt: Instant | null;
  startedAt: Instant | null;
  /** When it began to leave. */
  endedAt: Instant | null;
}

/** A pilot's request as it was submitted, without its token. */
export interface PilotScript {
  pilotId: number;
  text: string;
}

/** A job that a scheduler has waiting or running. One that is `stuck` is held or in error, and will not start. */
export interface ListedPilot {
  schedulerId: string;
  tag: string;
  state: "queued" | "running" | "stuck";
  /** The scheduler's own words. */
  reason: string | null;
}

/** Old PBS servers cut a name at 15 characters, which leaves six digits. */
export const tagOf = ({ tagPrefix }: SiteRecord, pilotId: number): string => `${tagPrefix}${pilotId}`;

/** How long a pilot's agents may run jobs. The rest of its time is for saving their state and leaving. */
export const workingSeconds = (minutes: number): number => minutes * 60 - Math.min(minutes * 6, 120);

export const workersOf = ({ workersPerNode, coresPerNode }: SiteSettings): number => workersPerNode ?? coresPerNode;

export function checkShape(settings: SiteSettings): void {
  const { coresPerNode, wholeNodes, maxCores } = settings;
  if (coresPerNode % workersOf(settings) !== 0)
    throw invalid(`${countOf(workersOf(settings), "worker")} cannot share ${countOf(coresPerNode, "core")} equally.`);
  if (wholeNodes && (maxCores ?? Infinity) < coresPerNode)
    throw invalid(`The limit of ${countOf(maxCores ?? 0, "core")} is less than one whole node.`);
}

/** One whole node, for as long as the site allows. */
export function largestShape(settings: SiteSettings): PilotShape {
  const { coresPerNode, nodeMemoryMiB, maxRankMemoryMiB, walltimeMinutes, wholeNodes } = settings;
  return {
    nodes: 1,
    coresPerNode,
    workersPerNode: workersOf(settings),
    nodeMemoryMiB: Math.min(nodeMemoryMiB, (maxRankMemoryMiB ?? Infinity) * workersOf(settings)),
    minutes: walltimeMinutes,
    wholeNodes,
  };
}

/** The same for settings that reach the same scheduler, as the same account. */
export const schedulerOf = ({ kind, access }: SiteSettings): string =>
  [kind, access.by, access.by === "ssh" && [access.user, access.host], access.by === "rest" && access.url].join();
