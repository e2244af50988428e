import { ClassAd, type Context, ERROR, isTrue, toNumber, type Value } from "@/lib/classad";
import {
  asIfEmpty,
  closedText,
  closureAt,
  FROZEN_TOO_LONG,
  type Instant,
  machineAd,
  type MachineCondition,
  type MachineFacts,
  policyOptions,
  type RoomTerms,
  type SleepDepth,
  sleepDepthOf,
} from "@/lib/model";

export type Activity = "Busy" | "Suspended" | "Frozen" | "Vacating";
export type Step = "suspend" | "freeze" | "continue" | "vacate" | "kill";

interface Due {
  step: Step;
  cause: string;
}

const PAUSED = "The owner has paused this PC";

/** What a machine decides for itself, so that it needs no portal to keep to its room's policy. */
export class LocalPolicy {
  private readonly ad: ClassAd;
  /** That of the attempt which is being judged. */
  private judged: Partial<MachineCondition> = {};

  constructor(
    private readonly facts: MachineFacts,
    readonly room: RoomTerms,
    private readonly enrolledBy: string,
    condition: () => MachineCondition,
  ) {
    this.ad = machineAd(facts, room, () => ({ ...condition(), ...this.judged }));
  }

  /** Why the machine will not start the job, if it will not. The portal's view of the machine may be out of date. */
  objectionTo(owner: string, job: ClassAd, context: Context): string | undefined {
    this.judged = {};
    if (this.facts.isolation === "none" && owner !== this.enrolledBy)
      return `This machine cannot isolate jobs, so it runs only those of ${this.enrolledBy}`;
    return isTrue(this.ad.evaluate("Requirements", job, context))
      ? undefined
      : this.causeOf("START", "not true", context);
  }

  /**
   * What must now be done with a job, if anything. An expression that gives `error` is read in the owner's favour.
   * `mayFreeze` is for a job that would lose all its work by leaving.
   */
  stepFor(job: ClassAd, activity: Activity, since: Instant, context: Context, mayFreeze = false): Due | undefined {
    if (activity === "Frozen") return this.stepWhileFrozen(job, since, context);
    this.judged = { activity: activity === "Busy" ? undefined : activity, activitySince: since };
    const holds = (name: string): boolean => {
      const value = this.ad.evaluate(name, job, context);
      return isTrue(value) || (value === ERROR && name !== "Continue");
    };
    if (activity === "Vacating") return holds("Kill") ? { step: "kill", cause: "" } : undefined;
    const isBarred = this.barOf(context) !== undefined;
    if (isBarred || holds("Preempt")) {
      const cause = this.causeOf("PREEMPT", "true", context);
      const leaving = holds("Kill") ? "kill" : "vacate";
      // On a PC that would start the job again, it is the job itself that PREEMPT objects to, and waiting cannot help.
      const freezes = mayFreeze && !isBarred && this.freezeHours > 0 && !this.wouldStart(job, context);
      return { step: freezes ? "freeze" : leaving, cause };
    }
    if (holds("Suspend")) return activity === "Busy" ? { step: "suspend", cause: "" } : undefined;
    return activity === "Suspended" && holds("Continue") ? { step: "continue", cause: "" } : undefined;
  }

  /** How deeply a machine that has no job, or only frozen ones, should now sleep, if at all. */
  sleepDepth(context: Context): SleepDepth | undefined {
    this.judged = asIfEmpty(this.facts);
    return sleepDepthOf(this.ad.evaluate("Hibernate", undefined, context));
  }

  private get freezeHours(): number {
    return policyOptions(this.room.policy).freezeHours;
  }

  private stepWhileFrozen(job: ClassAd, since: Instant, context: Context): Due | undefined {
    if (this.wouldStart(job, context)) return { step: "continue", cause: "" };
    const bar = this.barOf(context);
    if (bar) return { step: "kill", cause: bar };
    const isOverdue = context.nowSeconds - since / 1000 >= this.freezeHours * 3600;
    return isOverdue ? { step: "kill", cause: FROZEN_TOO_LONG } : undefined;
  }

  private wouldStart(job: ClassAd, context: Context): boolean {
    this.judged = asIfEmpty(this.facts);
    return isTrue(this.ad.evaluate("Requirements", job, context));
  }

  /** What keeps every job from the machine, whatever the policy says. */
  private barOf(context: Context): string | undefined {
    if (this.ad.evaluate("OwnerPaused", undefined, context)) return PAUSED;
    const closure = closureAt(this.room.closures, context.nowSeconds * 1000);
    return closure && `The room is ${closedText(closure, this.room.timeZone)}`;
  }

  private causeOf(expression: string, value: string, context: Context): string {
    const read = (name: string): Value => this.ad.evaluate(name, undefined, context);
    const bar = this.barOf(context);
    if (bar) return bar;
    const rule = `the room's ${expression} expression is ${value}`;
    if (this.room.policy.preset === "dedicated") return `T${rule.slice(1)}`;
    if (read("SensorFault")) return `A sensor has failed, so ${rule}`;
    return toNumber(read("KeyboardIdle")) < 60 ? `The owner is at the PC, and ${rule}` : `T${rule.slice(1)}`;
  }
}
export { Lines, RECALLED } from "./lines";
