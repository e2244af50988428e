import { ClassAd, type Context, ERROR, isTrue, toNumber, type Value } from "@/lib/classad";
import {
  type Instant,
  machineAd,
  type MachineCondition,
  type MachineFacts,
  type RoomTerms,
  type SleepDepth,
  sleepDepthOf,
} from "@/lib/model";

export type Activity = "Busy" | "Suspended" | "Vacating";
export type Step = "suspend" | "continue" | "vacate" | "kill";

/** What a machine decides for itself, so that it needs no portal to keep to its room's policy. */
export class LocalPolicy {
  private readonly ad: ClassAd;
  /** That of the attempt which is being judged. */
  private judged: Pick<MachineCondition, "activity" | "activitySince"> = {};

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

  /** What must now be done with a job, if anything. An expression that gives `error` is read in the owner's favour. */
  stepFor(
    job: ClassAd,
    activity: Activity,
    since: Instant,
    context: Context,
  ): { step: Step; cause: string } | undefined {
    this.judged = { activity: activity === "Busy" ? undefined : activity, activitySince: since };
    const holds = (name: string): boolean => {
      const value = this.ad.evaluate(name, job, context);
      return isTrue(value) || (value === ERROR && name !== "Continue");
    };
    if (activity === "Vacating") return holds("Kill") ? { step: "kill", cause: "" } : undefined;
    if (holds("OwnerPaused") || holds("Preempt"))
      return { step: holds("Kill") ? "kill" : "vacate", cause: this.causeOf("PREEMPT", "true", context) };
    if (holds("Suspend")) return activity === "Busy" ? { step: "suspend", cause: "" } : undefined;
    return activity === "Suspended" && holds("Continue") ? { step: "continue", cause: "" } : undefined;
  }

  /** How deeply the machine should now sleep, if at all. */
  sleepDepth(context: Context): SleepDepth | undefined {
    this.judged = {};
    return sleepDepthOf(this.ad.evaluate("Hibernate", undefined, context));
  }

  private causeOf(expression: string, value: string, context: Context): string {
    const read = (name: string): Value => this.ad.evaluate(name, undefined, context);
    if (read("OwnerPaused")) return "The owner has paused this PC";
    const rule = `the room's ${expression} expression is ${value}`;
    if (this.room.policy.preset === "dedicated") return `T${rule.slice(1)}`;
    if (read("SensorFault")) return `A sensor has failed, so ${rule}`;
    return toNumber(read("KeyboardIdle")) < 60 ? `The owner is at the PC, and ${rule}` : `T${rule.slice(1)}`;
  }
}
