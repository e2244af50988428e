import {
  type GroupRule,
  type Instant,
  LEAST_RECENT_CORES,
  newShare,
  type PoolRules,
  type ShareRecord,
  USUAL_FACTOR,
  USUAL_RULES,
} from "@/lib/model";

export type LimitUse = ReadonlyMap<string, number>;

function change(counts: Map<string, number>, key: string, amount: number): void {
  const count = (counts.get(key) ?? 0) + amount;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}

/** Who is using what, and so whose turn it is. */
export class Shares {
  rules: PoolRules = USUAL_RULES;
  readonly records = new Map<string, ShareRecord>();
  private readonly cores = new Map<string, number>();
  /** Users in no group count under the empty name. */
  private readonly groupCores = new Map<string, number>();
  private readonly limitsInUse = new Map<string, number>();
  private readonly lastTurns = new Map<string, number>();
  private turns = 0;

  recordOf(user: string): ShareRecord {
    return this.records.get(user) ?? newShare(user);
  }

  coresOf(user: string): number {
    return this.cores.get(user) ?? 0;
  }

  inUse(limit: string): number {
    return this.limitsInUse.get(limit) ?? 0;
  }

  /** The record as it would be if it were brought up to now. */
  recordAt(user: string, now: Instant): ShareRecord {
    const record = this.recordOf(user);
    const cores = this.coresOf(user);
    const seconds = Math.max(now - record.countedAt, 0) / 1000;
    return {
      ...record,
      recentCores: this.recentCores(user, now),
      totalCoreSeconds: record.totalCoreSeconds + cores * seconds,
      countedAt: now,
    };
  }

  /** To be called before the user's cores or the half-life change. Gives the row to commit. */
  settle(user: string, now: Instant): ShareRecord {
    const record = Object.assign(this.recordOf(user), this.recordAt(user, now));
    this.records.set(user, record);
    return record;
  }

  count(user: string, cores: number, limits: LimitUse, sign: 1 | -1): void {
    change(this.cores, user, sign * cores);
    change(this.groupCores, this.groupNameOf(user), sign * cores);
    for (const [name, amount] of limits) change(this.limitsInUse, name, sign * amount);
    if (sign > 0) this.lastTurns.set(user, ++this.turns);
  }

  /** After users have moved between groups. */
  regroup(): void {
    this.groupCores.clear();
    for (const [user, cores] of this.cores) change(this.groupCores, this.groupNameOf(user), cores);
  }

  /** HTCondor's effective priority. Users who compete end up with cores in inverse proportion to it. */
  priorityOf(user: string, now: Instant): number {
    return this.recentCores(user, now) * (this.records.get(user)?.factor ?? USUAL_FACTOR);
  }

  /** Negative if the next core is the first user's: by their groups, then by themselves, then by turns. */
  compare(one: string, other: string, now: Instant): number {
    return (
      this.groupLoadOf(one) - this.groupLoadOf(other) ||
      this.loadOf(one, now) - this.loadOf(other, now) ||
      (this.lastTurns.get(one) ?? 0) - (this.lastTurns.get(other) ?? 0)
    );
  }

  private groupLoadOf(user: string): number {
    return (this.groupCores.get(this.groupNameOf(user)) ?? 0) / (this.groupOf(user)?.weight ?? 1);
  }

  private loadOf(user: string, now: Instant): number {
    return (this.coresOf(user) + 1) * this.priorityOf(user, now);
  }

  /** How many more cores the limits on the user and on their group allow. */
  roomFor(user: string): { own: number; group: number } {
    return {
      own: (this.records.get(user)?.maxCores ?? Infinity) - this.coresOf(user),
      group: (this.groupOf(user)?.maxCores ?? Infinity) - (this.groupCores.get(this.groupNameOf(user)) ?? 0),
    };
  }

  /** The first limit that has too little left for one more such job. */
  exhausted(limits: LimitUse): { name: string; count: number } | undefined {
    if (limits.size === 0) return undefined;
    return this.rules.limits.find(
      ({ name, count }) => limits.has(name) && this.inUse(name) + (limits.get(name) ?? 0) > count,
    );
  }

  groupOf(user: string): GroupRule | undefined {
    const group = this.records.get(user)?.group;
    return group ? this.rules.groups.find(({ name }) => name === group) : undefined;
  }

  private groupNameOf(user: string): string {
    return this.groupOf(user)?.name ?? "";
  }

  private recentCores(user: string, now: Instant): number {
    const record = this.records.get(user);
    if (!record) return LEAST_RECENT_CORES;
    const kept = 0.5 ** (Math.max(now - record.countedAt, 0) / (this.rules.halfLifeHours * 3_600_000));
    return Math.max(kept * record.recentCores + (1 - kept) * this.coresOf(user), LEAST_RECENT_CORES);
  }
}
