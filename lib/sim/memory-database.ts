import {
  attemptIdOf,
  type AttemptRecord,
  type BatchContents,
  type BatchRecord,
  type Changes,
  type EnrolmentRecord,
  isOpen,
  jobIdOf,
  type JobRecord,
  type MachineRecord,
  noJobs,
  type OutputRecord,
  type RoomRecord,
  type Snapshot,
} from "@/lib/model";
import { insist } from "./insist";

/** Stands in for the store, and refuses a commit that would rewrite history. */
export class MemoryDatabase {
  readonly batches = new Map<number, BatchRecord>();
  readonly jobs = new Map<string, JobRecord>();
  readonly attempts = new Map<string, AttemptRecord>();
  readonly outputs: OutputRecord[] = [];
  private readonly rooms = new Map<string, RoomRecord>();
  private readonly enrolments = new Map<string, EnrolmentRecord>();
  private readonly machines = new Map<string, MachineRecord>();
  private readonly contents = new Map<number, BatchContents>();

  commit(given: Changes): void {
    const changes = structuredClone(given);
    this.checkHistoryIsKept(changes);
    for (const room of changes.rooms) this.rooms.set(room.name, room);
    for (const enrolment of changes.enrolments) this.enrolments.set(enrolment.tokenHash, enrolment);
    for (const machine of changes.machines) this.machines.set(machine.name, machine);
    for (const batch of changes.batches) this.batches.set(batch.id, batch);
    for (const contents of changes.contents) this.contents.set(contents.batchId, contents);
    for (const job of changes.jobs) this.jobs.set(jobIdOf(job), job);
    for (const attempt of changes.attempts) this.attempts.set(attemptIdOf(attempt), attempt);
    this.outputs.push(...changes.outputs);
    for (const batch of changes.batches) this.checkCounts(batch);
  }

  load(): Snapshot {
    const batches = [...this.batches.values()];
    const open = [...this.contents.values()].flatMap((contents) => {
      const record = this.batches.get(contents.batchId);
      if (!record || record.finishedAt !== null) return [];
      return {
        record,
        contents,
        rowsFromCursor: this.rowsOf(record.id)
          .map(({ index }) => index)
          .filter((index) => index >= record.cursor),
      };
    });
    return structuredClone({
      lastBatchId: Math.max(0, ...this.batches.keys()),
      rooms: [...this.rooms.values()],
      enrolments: [...this.enrolments.values()],
      machines: [...this.machines.values()],
      batches: open,
      keyedBatches: batches.filter(({ submissionKey }) => submissionKey !== null),
      jobs: [...this.jobs.values()].filter(({ status }) => isOpen(status.state)),
      attempts: [...this.attempts.values()].filter(({ endedAt }) => endedAt === null),
    });
  }

  private rowsOf(batchId: number): JobRecord[] {
    return [...this.jobs.values()].filter((job) => job.batchId === batchId);
  }

  private checkHistoryIsKept({ jobs, attempts, outputs }: Changes): void {
    for (const job of jobs)
      insist(isOpen(this.jobs.get(jobIdOf(job))?.status.state ?? "queued"), `finished job ${jobIdOf(job)} was changed`);
    for (const attempt of attempts)
      insist(!this.attempts.get(attemptIdOf(attempt))?.endedAt, `ended attempt ${attemptIdOf(attempt)} was changed`);
    const finishing = new Set(jobs.filter(({ status }) => !isOpen(status.state)).map(jobIdOf));
    for (const output of outputs)
      insist(finishing.has(jobIdOf(output)), `job ${jobIdOf(output)} got outputs apart from its result`);
  }

  private checkCounts(batch: BatchRecord): void {
    const rows = this.rowsOf(batch.id);
    const counted = { ...noJobs(), [batch.rowless.state]: batch.size - rows.length };
    for (const { status } of rows) counted[status.state]++;
    insist(
      JSON.stringify(counted) === JSON.stringify(batch.counts),
      `the stored counts of batch ${batch.id} disagree with its rows`,
    );
  }
}
