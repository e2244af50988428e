import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@/lib/client";
import { HOLD_CODES, type JobCounts, messageOf, noJobs, openJobsIn, type Target } from "@/lib/model";
import type { Batch } from "@/lib/protocol";
import { jobIdIn } from "./arguments";
import { patiently } from "./connection";
import { Fetcher, OUTAGE_SECONDS } from "./fetcher";
import { tell } from "./terminal";
import { UserLog } from "./user-log";

/** How long `periodic_release` is given to act, before a held job counts as stuck. */
const RELEASE_PATIENCE_SECONDS = 15;

const LONGEST_GATHERING_MS = 250;

/** Keeps this computer up to date with a batch, a workflow or one job: its outputs, and its log. */
export class Follower {
  private constructor(
    private readonly client: Client,
    public batch: Batch,
    private readonly job: string | undefined,
    readonly fetcher: Fetcher,
    private readonly log: UserLog | undefined,
  ) {}

  /** Followers that share a log file must share `logs` too. */
  static async open(client: Client, id: Target, logs = new Map<string, UserLog>()): Promise<Follower> {
    // A portal that has never answered is more likely a wrong address than an outage.
    const batch = await patiently(client.hasAnswered ? OUTAGE_SECONDS : 3, () =>
      client.call("getBatch", { batch: id.batchId }),
    );
    const fetcher = await Fetcher.open(client, batch, id.index);
    if (fetcher.followsDescription && !logs.has(fetcher.folder))
      logs.set(fetcher.folder, new UserLog(client, fetcher.folder));
    return new Follower(
      client,
      batch,
      jobIdIn(id),
      fetcher,
      fetcher.followsDescription ? logs.get(fetcher.folder) : undefined,
    );
  }

  /** Brings all that had happened when the batch was last read, and gives its counts then. */
  async catchUp(): Promise<JobCounts> {
    const { client, job, batch, log } = this;
    const state = job && (await patiently(OUTAGE_SECONDS, () => client.call("getJob", { job }))).state;
    await patiently(OUTAGE_SECONDS, async () => log?.gather(batch));
    const counts = state ? { ...noJobs(), [state]: 1 } : batch.counts;
    const isAtRest = counts.queued + counts.active === 0;
    if (this.fetcher.followsDescription || isAtRest) await this.fetcher.fetchNew();
    if (isAtRest) await this.fetcher.dropReplacedStreams();
    await log?.flush().catch((error: unknown) => tell(`The log could not be written: ${messageOf(error)}`));
    return counts;
  }

  async untilChanged(): Promise<void> {
    // Lets the changes of a busy batch gather, for less as its end comes near.
    await sleep(Math.min(openJobsIn(this.batch.counts), LONGEST_GATHERING_MS));
    const { id: batch, revision: afterRevision } = this.batch;
    this.batch = await patiently(OUTAGE_SECONDS, () => this.client.call("getBatch", { batch, afterRevision }));
  }

  /** Whether anything is left that would run by itself. */
  async isMoving(counts: JobCounts): Promise<boolean> {
    if (counts.queued + counts.active > 0) return true;
    if (counts.held === 0) return false;
    // A job's own policy may release it, but never one that a person has held.
    const held = await patiently(OUTAGE_SECONDS, () =>
      this.client.call("listJobs", { batch: this.batch.id, states: "held", ads: true, limit: 100 }),
    );
    return held.jobs.some(
      ({ id, ad }) =>
        id === (this.job ?? id) &&
        ad?.PeriodicRelease !== undefined &&
        ad.PeriodicRelease !== false &&
        ad.HoldReasonCode !== HOLD_CODES.byUser &&
        Date.now() / 1000 - Number(ad.EnteredCurrentStatus) < RELEASE_PATIENCE_SECONDS,
    );
  }
}
