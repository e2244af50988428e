import { type AdTexts, ClassAd, type Compiled, type Context, printScalar, type Scalar } from "@/lib/classad";
import { closureAt } from "../rooms/closures";
import { clockIn } from "../time/clock";
import type { Instant } from "../jobs/ids";
import { PARALLEL_UNIVERSE } from "../jobs/job-ad";
import { gangAttributes, type GangTerms, gangTermsOf } from "../gangs/parallel";
import { POLICY_EXPRESSIONS, type PolicyExpressions, policyExpressions, policyOptions } from "../rooms/policy";
import { sharedFolderAttributes, sharedFoldersOf } from "../rooms/shared-folders";
import type { RoomTerms } from "../records";
import type { Resources } from "./resources";
import { idleSecondsAt, ownerStateAt, type Sensed } from "./senses";
import type { AdminState, Isolation, LinkState } from "../jobs/states";
import { constantIn } from "../template/expressions";

export interface MachineFacts {
  name: string;
  resources: Resources;
  attributes: AdTexts;
  isolation: Isolation;
  version: string;
}

/** What changes from moment to moment. It is read whenever an expression asks. */
export interface MachineCondition {
  link: LinkState;
  sensed: Sensed;
  admin: AdminState;
  free: Resources;
  attempts: number;
  /** When it last went from idle to busy, or back. */
  activitySince?: Instant;
  /** Of the attempt that is being judged, if it is not simply busy. */
  activity?: "Suspended" | "Vacating";
}

/** For asking what a machine would do if its frozen jobs were not there. */
export const asIfEmpty = ({ resources }: Pick<MachineFacts, "resources">): Partial<MachineCondition> => ({
  free: resources,
  attempts: 0,
  activity: undefined,
});

type Live = (condition: MachineCondition, context: Context, room: RoomTerms) => Scalar;

function stateOf(
  { link, sensed, admin, attempts }: MachineCondition,
  { nowSeconds }: Context,
  { policy }: RoomTerms,
): string {
  if (attempts > 0) return "Claimed";
  if (link !== "online") return "Offline";
  if (admin !== "enabled") return "Drained";
  const yields =
    sensed.senses.isPaused || (policy.preset !== "dedicated" && ownerStateAt(sensed, nowSeconds * 1000) === "present");
  return yields ? "Owner" : "Unclaimed";
}

const LIVE: Record<string, Live> = {
  State: stateOf,
  Activity: ({ attempts, activity }) => activity ?? (attempts > 0 ? "Busy" : "Idle"),
  KeyboardIdle: ({ sensed }, { nowSeconds }) => BigInt(idleSecondsAt(sensed, "keyboardIdleSeconds", nowSeconds * 1000)),
  ConsoleIdle: ({ sensed }, { nowSeconds }) => BigInt(idleSecondsAt(sensed, "consoleIdleSeconds", nowSeconds * 1000)),
  LoadAvg: ({ sensed: { senses } }) => senses.ownerLoad + senses.jobLoad,
  CondorLoadAvg: ({ sensed }) => sensed.senses.jobLoad,
  OwnerLoadAvg: ({ sensed }) => sensed.senses.ownerLoad,
  SignedInUsers: ({ sensed }) => BigInt(sensed.senses.signedInUsers),
  RemoteUsers: ({ sensed }) => BigInt(sensed.senses.remoteUsers),
  ScreenLocked: ({ sensed }) => sensed.senses.isLocked,
  OnBattery: ({ sensed }) => sensed.senses.onBattery,
  SensorFault: ({ sensed }) => sensed.senses.fault ?? undefined,
  OwnerPaused: ({ sensed }) => sensed.senses.isPaused,
  RoomClosed: (_, { nowSeconds }, { closures }) => closureAt(closures, nowSeconds * 1000) !== undefined,
  EnteredCurrentActivity: ({ activitySince }, { nowSeconds }) =>
    BigInt(Math.floor(activitySince ? activitySince / 1000 : nowSeconds)),
  Offline: ({ link }) => link !== "online",
  NumDynamicSlots: ({ attempts }) => BigInt(attempts),
  FreeCpus: ({ free }) => BigInt(Math.max(free.cpus, 0)),
  FreeMemory: ({ free }) => BigInt(Math.max(free.memoryMiB, 0)),
  FreeDisk: ({ free }) => BigInt(Math.max(free.diskKiB, 0)),
  FreeGPUs: ({ free }) => BigInt(Math.max(free.gpus, 0)),
  ClockMin: (_, { nowSeconds }, { timeZone }) => BigInt(clockIn(timeZone, nowSeconds).minute),
  ClockDay: (_, { nowSeconds }, { timeZone }) => BigInt(clockIn(timeZone, nowSeconds).day),
};

/** Attributes whose values must never be cached, in lower case. */
export const VOLATILE_ATTRIBUTES: ReadonlySet<string> = new Set(Object.keys(LIVE).map((name) => name.toLowerCase()));

/** The portal and the agent build the same ad, so that they judge START alike. */
export function machineAd(facts: MachineFacts, room: RoomTerms, condition: () => MachineCondition): ClassAd {
  const ad = ClassAd.fromTexts(facts.attributes);
  const { cpus, memoryMiB, diskKiB, gpus } = facts.resources;
  for (const [name, amount] of Object.entries({ Cpus: cpus, Memory: memoryMiB, Disk: diskKiB, GPUs: gpus })) {
    ad.setValue(name, BigInt(amount)).setValue(`Total${name}`, BigInt(amount));
  }
  const texts = {
    MyType: "Machine",
    Name: facts.name,
    Machine: facts.name,
    Room: room.name,
    Isolation: facts.isolation,
    GleanerVersion: facts.version,
  };
  for (const [name, text] of Object.entries(texts)) ad.setValue(name, text);
  for (const [name, text] of Object.entries(sharedFolderAttributes(sharedFoldersOf(room)))) ad.setValue(name, text);
  ad.setValue("HasFileTransfer", true);
  for (const [name, read] of Object.entries(LIVE)) {
    const closure: Compiled["closure"] = (_, { context }) => read(condition(), context, room);
    ad.setCompiled(name, { expr: { kind: "literal", value: undefined }, closure, steps: 1 });
  }
  const terms = gangTermsOf(room);
  // A machine may name its own group, as it does in HTCondor.
  for (const [name, value] of Object.entries(gangAttributes(terms)))
    if (value !== undefined && !(name === "ParallelSchedulingGroup" && ad.get(name))) ad.setValue(name, value);
  const expressions = expressionsIn(room, terms);
  for (const name of POLICY_EXPRESSIONS) ad.setText(name.charAt(0).toUpperCase() + name.slice(1), expressions[name]);
  // No policy overrides a pause or a closure.
  return ad.setText(
    "Requirements",
    `!OwnerPaused${room.closures ? " && !RoomClosed" : ""} && Start${terms.serialMinutes === null ? "" : ` && ${SUITS_FAST_NETWORK}`}`,
  );
}

const IS_GANG = `TARGET.JobUniverse =?= ${PARALLEL_UNIVERSE}`;
export const SUITS_FAST_NETWORK = `(${IS_GANG} && TARGET.TightlyCoupled =?= true || (TARGET.GleanerWalltime <= MY.MaxSerialSeconds) =?= true)`;

/** Where the owner's policy is set aside for gangs, they are treated as in a dedicated room for the same users. */
function expressionsIn({ policy, members }: RoomTerms, { overridesOwner }: GangTerms): PolicyExpressions {
  const usual = policyExpressions(policy, members);
  if (!overridesOwner) return usual;
  const { users, groups, maxCores } = policyOptions(policy);
  const forGangs = policyExpressions({ preset: "dedicated", options: { users, groups, maxCores } }, members);
  const either = (name: keyof PolicyExpressions): string => `${IS_GANG} ? (${forGangs[name]}) : (${usual[name]}\n)`;
  return { ...usual, start: either("start"), suspend: either("suspend"), preempt: either("preempt") };
}

/** A copy in which the live attributes are written down as they are now. */
export function frozen(ad: ClassAd, context: Context): ClassAd {
  const copy = new ClassAd(ad);
  for (const name of Object.keys(LIVE)) copy.setValue(name, ad.evaluate(name, undefined, context) as Scalar);
  return copy;
}

/** From `NAME=VALUE`. A value that is not a number, a truth or a quoted text is taken as text, since shells eat quotes. */
export function attributeIn(text: string): AdTexts | undefined {
  const [, name, value = ""] = /^([A-Za-z]\w*)\s*=\s*([^]*)$/.exec(text) ?? [];
  const constant = constantIn(value);
  const isScalar = ["bigint", "number", "boolean", "string"].includes(typeof constant);
  return name ? { [name]: printScalar(isScalar ? (constant as Scalar) : value) } : undefined;
}

/** What agents advertise when they find the software. A pool may have none of it, and a slip is still worth correcting. */
export const SOFTWARE_ATTRIBUTES = [
  "HasMatlab",
  "HAS_MATLAB",
  "HasMatlabRuntime",
  "HasOctave",
  "HasPython",
  "HasR",
  "HasJava",
  "PythonVersion",
  "RVersion",
  "JavaVersion",
  "OctaveVersion",
  "HasMPI",
  "HasOpenMPI",
  "HasMPICH",
  "HasContainer",
  "HasDocker",
  "HasSingularity",
  "HAS_SINGULARITY",
];
