import { Cron } from "croner";
import pLimit from "p-limit";
import {
  type BackupSchedule,
  countOf,
  explainFileError,
  type Instant,
  isRefusal,
  messageOf,
  Refusal,
} from "@/lib/model";
import type { Services } from "../services";
import { BackupFolder } from "./folder";
import { streamBackup } from "./write";

type Parts = Pick<Services, "store" | "blobs" | "collector" | "databaseFolder" | "log">;

export interface BackupState {
  schedule: BackupSchedule | null;
  /** The next is due at the schedule's first time after this, so one that the portal was down for is made up. */
  dueAfter: Instant;
  /** It is saved beforehand, so that a backup which brings the portal down is not begun again at each start. */
  triedAt: Instant;
  /** Of any backup, also one that was downloaded. */
  latestAt: Instant | null;
  /** When the portal began to keep this record. */
  firstSeenAt: Instant;
  fault: string | null;
  /** Whether that fault is only that the pool had lost some files, in a backup that was otherwise taken. */
  lacksFiles?: boolean;
}

const RETRY_MS = 30 * 60_000;

export function dueAt({ schedule, dueAfter }: BackupState): Instant | null {
  if (!schedule) return null;
  const [hour, minute] = schedule.time.split(":").map(Number);
  return new Cron(`${minute} ${hour} * * ${schedule.days.join()}`).nextRun(new Date(dueAfter))?.getTime() ?? null;
}

/** When it is due or, if it has been tried since, when it is tried again. */
export function nextTryAt(state: BackupState): Instant | null {
  const due = dueAt(state);
  return due !== null && state.triedAt >= due ? state.triedAt + RETRY_MS : due;
}

/** Takes the backups that the schedule asks for, and remembers how they and those that admins download have gone. */
export class Backups {
  private running: Promise<void> | undefined;
  private readonly stopping = new AbortController();
  private readonly inTurn = pLimit(1);

  private constructor(
    private readonly parts: Parts,
    readonly folder: BackupFolder,
    public state: BackupState,
  ) {}

  static async open(parts: Parts, path: string, now: Instant): Promise<Backups> {
    const { store } = parts;
    const stored = (await store.findPortalRecord("backups")) as BackupState | undefined;
    const state = stored ?? {
      schedule: null,
      dueAfter: now,
      triedAt: 0,
      latestAt: null,
      firstSeenAt: now,
      fault: null,
    };
    if (!stored) await store.savePortalRecord("backups", state);
    return new Backups(parts, new BackupFolder(path, await store.poolId()), state);
  }

  /** A backup that an admin is downloading counts, since only one can be taken at a time. */
  get isRunning(): boolean {
    return this.running !== undefined || this.parts.collector.isBackingUp;
  }

  /** A backup that is due already stays due. */
  setSchedule(schedule: BackupSchedule | null, now: Instant): Promise<void> {
    if (!schedule) return this.change({ schedule, fault: null });
    const isBehind = (dueAt(this.state) ?? Infinity) <= now;
    return this.change({ schedule, triedAt: 0, ...(!isBehind && { dueAfter: now }) });
  }

  /** With a schedule, a fault of the folder is still there after a download has worked. */
  noteDownload(takenAt: Instant): Promise<void> {
    return this.change({ latestAt: takenAt, ...(!this.state.schedule && { fault: null }) });
  }

  async takeIfDue(now: Instant): Promise<void> {
    if (!this.isRunning && (nextTryAt(this.state) ?? Infinity) <= now) await this.take(now);
  }

  /** Refuses at once if one is under way. How this one goes is in the state afterwards. */
  take(now: Instant): Promise<void> {
    if (this.isRunning) throw new Refusal("conflict", "Another backup is being taken. Wait for it to end.");
    return (this.running = this.write(now).finally(() => (this.running = undefined)));
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.running?.catch(() => {});
  }

  private async write(now: Instant): Promise<void> {
    const { signal } = this.stopping;
    await this.change({ triedAt: now });
    try {
      const lost = await this.folder.add(() => streamBackup(this.parts), now, signal);
      if (this.state.schedule) await this.folder.keepNewest(this.state.schedule.keep);
      const fault = `It has everything else, but the pool had lost or damaged ${countOf(lost.length, "file")}.`;
      await this.change({
        latestAt: now,
        dueAfter: now,
        fault: lost.length > 0 ? fault : null,
        lacksFiles: lost.length > 0,
      });
      this.parts.log.info({ folder: this.folder.path }, "A backup was taken.");
    } catch (error) {
      // Neither a portal that stops nor an admin's download at the same time is a fault of the backup.
      if (signal.aborted || (isRefusal(error) && error.code === "conflict")) return;
      const fault = explainFileError(messageOf(error)).replace(/\.?$/, ".");
      this.parts.log.error(`A backup failed. ${fault}`);
      await this.change({ fault, lacksFiles: false });
    }
  }

  private change(change: Partial<BackupState>): Promise<void> {
    this.state = { ...this.state, ...change };
    return this.inTurn(() => this.parts.store.savePortalRecord("backups", this.state));
  }
}
