import { type ClassAd, type Context, isTrue } from "@/lib/classad";
import { type MachineCondition, machineAd, type MachineFacts, type RoomRecord } from "@/lib/model";

/** What a machine decides for itself, so that it needs no portal to keep to its room's policy. */
export class LocalPolicy {
  private readonly ad: ClassAd;

  constructor(
    private readonly facts: MachineFacts,
    room: RoomRecord,
    private readonly enrolledBy: string,
    condition: () => MachineCondition,
  ) {
    this.ad = machineAd(facts, room, condition);
  }

  /** Why the machine will not start the job, if it will not. The portal's view of the machine may be out of date. */
  objectionTo(owner: string, job: ClassAd, context: Context): string | undefined {
    if (this.facts.isolation === "none" && owner !== this.enrolledBy) {
      return `This machine cannot isolate jobs, so it runs only those of ${this.enrolledBy}`;
    }
    return isTrue(this.ad.evaluate("Start", job, context)) ? undefined : "The room's START expression is not true";
  }

  mustEvict(job: ClassAd, context: Context): boolean {
    return isTrue(this.ad.evaluate("Preempt", job, context));
  }
}
