import { type AdTexts, ClassAd, type Compiled, type Context, parseExpr, type Scalar } from "@/lib/classad";
import { clockIn } from "./clock";
import type { Instant } from "./ids";
import { policyExpressions } from "./policy";
import type { RoomRecord } from "./records";
import type { Resources } from "./resources";
import type { AdminState, Isolation, LinkState, OwnerState } from "./states";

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
  owner: OwnerState;
  admin: AdminState;
  free: Resources;
  attempts: number;
  /** When it last went from idle to busy, or back. */
  activitySince?: Instant;
}

type Live = (condition: MachineCondition, context: Context, timeZone: string) => Scalar;

function stateOf({ link, owner, admin, attempts }: MachineCondition): string {
  if (attempts > 0) return "Claimed";
  if (link !== "online") return "Offline";
  if (admin !== "enabled") return "Drained";
  return owner === "present" ? "Owner" : "Unclaimed";
}

const LIVE: Record<string, Live> = {
  State: stateOf,
  Activity: ({ attempts }) => (attempts > 0 ? "Busy" : "Idle"),
  EnteredCurrentActivity: ({ activitySince }, { nowSeconds }) =>
    BigInt(Math.floor(activitySince ? activitySince / 1000 : nowSeconds)),
  Offline: ({ link }) => link !== "online",
  NumDynamicSlots: ({ attempts }) => BigInt(attempts),
  FreeCpus: ({ free }) => BigInt(Math.max(free.cpus, 0)),
  FreeMemory: ({ free }) => BigInt(Math.max(free.memoryMiB, 0)),
  FreeDisk: ({ free }) => BigInt(Math.max(free.diskKiB, 0)),
  ClockMin: (_, { nowSeconds }, timeZone) => BigInt(clockIn(timeZone, nowSeconds).minute),
  ClockDay: (_, { nowSeconds }, timeZone) => BigInt(clockIn(timeZone, nowSeconds).day),
};

/** Attributes whose values must never be cached, in lower case. */
export const VOLATILE_ATTRIBUTES: ReadonlySet<string> = new Set(Object.keys(LIVE).map((name) => name.toLowerCase()));

/** The portal and the agent build the same ad, so that they judge START alike. */
export function machineAd(facts: MachineFacts, room: RoomRecord, condition: () => MachineCondition): ClassAd {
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
  ad.setValue("HasFileTransfer", true);
  for (const [name, read] of Object.entries(LIVE)) {
    const closure: Compiled["closure"] = (_, { context }) => read(condition(), context, room.timeZone);
    ad.setCompiled(name, { expr: { kind: "literal", value: undefined }, closure, steps: 1 });
  }
  const { start, preempt } = policyExpressions(room.policy);
  return ad.set("Start", parseExpr(start)).set("Requirements", parseExpr(start)).set("Preempt", parseExpr(preempt));
}

/** A copy in which the live attributes are written down as they are now. */
export function frozen(ad: ClassAd, context: Context): ClassAd {
  const copy = new ClassAd(ad);
  for (const name of Object.keys(LIVE)) copy.setValue(name, ad.evaluate(name, undefined, context) as Scalar);
  return copy;
}

/** What agents advertise when they find the software. A pool may have none of it, and a slip is still worth correcting. */
export const SOFTWARE_ATTRIBUTES = [
  "HasMatlab",
  "HAS_MATLAB",
  "HasMatlabRuntime",
  "HasOctave",
  "HasPython",
  "HasR",
  "HasMPI",
];
