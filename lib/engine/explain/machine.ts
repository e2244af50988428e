import {
  ClassAd,
  compile,
  conjuncts,
  type Context,
  ERROR,
  evaluate,
  isTrue,
  printExpr,
  printScalar,
  references,
  toNumber,
  type Value,
} from "@/lib/classad";
import {
  countOf,
  formatSeconds,
  type Instant,
  machineAd,
  type Policy,
  policyOptions,
  type RoomTerms,
  someOf,
  usersOf,
} from "@/lib/model";
import { isFrozen } from "../attempts";
import { changedTerms, type RoomChange } from "../commands/set-room";
import { conditionOf, roomNamed, roomOf, termsOf } from "../machines";
import { faultOf } from "../overview/status";
import { Pool } from "../pool";
import { powerFaultOf, subnetsAwake } from "../power/wake-up";
import { memberMachines } from "../queries";
import type { Machine } from "../state";
import { closedRoomsOf } from "./closures";
import type { Explanation } from "./job";

/** Says why a machine is not working, or that it is. */
export function explainMachine(pool: Pool, machine: Machine, now: Instant): Explanation {
  const { record, link, attempts, offer } = machine;
  const plainly = (summary: string, ...details: string[]): Explanation => ({ summary: `${summary}.`, details });
  const fault = faultOf(machine);
  const context = pool.contextAt(now);
  if (fault) return plainly(fault);
  if (record.admin !== "enabled") return plainly(whyTakenOut(machine), ...progressOfDrain(machine));
  const [closed] = closedRoomsOf(pool, [machine], now);
  if (closed) return plainly(`The room ${closed}`);
  const frozen = [...attempts].filter(isFrozen).length;
  const kept =
    frozen > 0 ? [`It holds ${countOf(frozen, "frozen job")}, which will go on if it comes back in time.`] : [];
  if (link.state === "asleep")
    return plainly(
      powerFaultOf(machine, subnetsAwake(pool)) ?? "It is asleep, and will be woken when there is work for it",
      ...kept,
    );
  if (link.state !== "online") return plainly(UNLINKED[link.state], ...kept);
  if (conditionOf(machine).activity === "Suspended")
    return plainly(
      frozen > 0
        ? "Its jobs are frozen until its room's policy lets them go on"
        : "Its jobs are suspended while its owner uses it",
    );
  if (attempts.size > 0) return plainly(`It is running ${countOf(attempts.size, "job")}`);
  const objection = offer && objectionOf(offer.ad, roomOf(pool, machine).policy, context);
  if (objection) return objection;
  if (machine.restsUntil !== undefined) return plainly("It has just turned a job away, and rests for a few seconds");
  if (offer?.reservation)
    return plainly(`It is reserved for parallel job ${offer.reservation.gangId}, which is gathering cores`);
  const { byOwner, gangsByOwner } = pool.matchmaker.queue;
  if (byOwner.size + gangsByOwner.size === 0) return plainly("It is free, and no job is waiting");
  return plainly(
    "It is free, but the jobs that are waiting do not suit it, or have reached a limit",
    ...(record.isolation === "none" ? [`It cannot isolate jobs, so it runs only those of ${record.enrolledBy}.`] : []),
    ...(offer?.keptFor ? [`Its room is kept for ${someOf(offer.keptFor) || "a group with no members"}.`] : []),
  );
}

function whyTakenOut({ record: { admin, adminReason }, attempts }: Machine): string {
  const done = admin === "disabled" ? "has disabled" : attempts.size > 0 ? "is draining" : "has drained";
  return `An admin ${done} it${adminReason ? `: ${adminReason.replace(/\.$/, "")}` : ""}`;
}

const progressOfDrain = ({ record, attempts }: Machine): string[] =>
  record.admin === "draining" && attempts.size > 0 ? [`It has ${countOf(attempts.size, "job")} left to finish.`] : [];

const UNLINKED = {
  waking: "It has been sent a wake-up, and has yet to answer",
  suspect: "It has stopped answering, and its jobs are being waited for",
  offline: "It is switched off, or its agent is not running or cannot reach the portal",
};

/** Why the policy lets no job at all start on the machine now, with each clause of START that is false. */
function objectionOf(ad: ClassAd, policy: Policy, context: Context): Explanation | undefined {
  const read = (name: string): Value => ad.evaluate(name, undefined, context);
  if (read("OwnerPaused")) return { summary: "Its owner has paused it.", details: [] };
  if (read("RoomClosed")) return { summary: "The room is closed.", details: [] };
  const start = ad.get("Start");
  if (!start || (read("Start") !== false && read("Start") !== ERROR)) return undefined;
  const failing = conjuncts(start).filter((clause) => {
    const value = evaluate(compile(clause), ad, undefined, context);
    return value === false || value === ERROR;
  });
  const details = failing.map((clause) => {
    const { my, bare } = references(clause);
    const values = [...my, ...bare].flatMap((key) => {
      const name = ad.find(key)?.name;
      const value = read(key);
      return name && typeof value !== "object" && typeof value !== "symbol" ? `${name} = ${printScalar(value)}` : [];
    });
    return `${printExpr(clause, "submit")}${values.length > 0 ? `, with ${values.join(", ")}` : ""}`;
  });
  const own = `The room's START expression ${read("Start") === false ? "is false" : "gives an error"}`;
  return { summary: `${policy.start === undefined ? presetsObjection(policy, read, details) : own}.`, details };
}

function presetsObjection(policy: Policy, read: (name: string) => Value, failing: string[]): string {
  const { idleMinutes, maxLoad, whileSignedIn, onBattery } = policyOptions(policy);
  const idleSeconds = toNumber(read("KeyboardIdle"));
  const load = toNumber(read("OwnerLoadAvg"));
  if (read("SensorFault")) return "A sensor has failed";
  if (!whileSignedIn && toNumber(read("SignedInUsers")) > 0) return "Somebody is signed in";
  if (!onBattery && read("OnBattery")) return "It is on battery";
  if (policy.preset === "night" && failing.some((clause) => clause.includes("ClockDay")))
    return "It is within the room's office hours";
  if (idleSeconds < Math.max(idleMinutes * 60, 1))
    return `It was used ${formatSeconds(idleSeconds)} ago, and the room waits ${countOf(idleMinutes, "minute")}`;
  return `Its owner's programs are using ${load.toFixed(1)} cores, and the room allows ${maxLoad}`;
}

export interface Trial {
  name: string;
  /** Whether a job may start now. `some` if it depends on the job, and `unknown` for a machine that is not connected. */
  starts: "yes" | "some" | "no" | "unknown";
  /** Jobs have all the cores that they may have, so another must wait for one of them to end. */
  isFull: boolean;
  reason: string | null;
}

/** What each of a room's machines would do now under a policy that has not been saved. */
export function tryPolicy(pool: Pool, change: RoomChange, now: Instant): Trial[] {
  const room = roomNamed(pool, change.name);
  const context = pool.contextAt(now);
  const terms = termsOf(pool, { ...room, ...changedTerms(pool, room, change) });
  const machines = [...memberMachines(pool).values()].filter(({ record }) => record.room === room.name);
  const maxCores = terms.policy.start === undefined ? policyOptions(terms.policy).maxCores : null;
  return machines.map((machine): Trial => {
    const { name, resources } = machine.record;
    const isFull = resources.cpus - machine.free.cpus >= Math.min(resources.cpus, maxCores ?? Infinity);
    return { name, isFull, ...trialOn(machine, terms, context) };
  });
}

function trialOn(machine: Machine, terms: RoomTerms, context: Context): Pick<Trial, "starts" | "reason"> {
  const { record, link } = machine;
  const no = (reason: string): ReturnType<typeof trialOn> => ({ starts: "no", reason });
  if (record.admin !== "enabled") return no(`${whyTakenOut(machine)}.`);
  if (record.setAside?.until) return no("It is set aside for failing jobs.");
  if (link.state !== "online") return { starts: "unknown", reason: null };
  const ad = machineAd(record, terms, () => conditionOf(machine));
  const objection = objectionOf(ad, terms.policy, context);
  if (objection) return no(objection.summary);
  if (usersOf(terms.policy, terms.members)?.length === 0) return no("The room is kept for a group with no members.");
  if (record.isolation === "none")
    return { starts: "some", reason: `It cannot isolate jobs, so it runs only those of ${record.enrolledBy}.` };
  return { starts: isTrue(ad.evaluate("Requirements", undefined, context)) ? "yes" : "some", reason: null };
}
