import {
  attemptIdOf,
  type AttemptRecord,
  type BatchContents,
  type BatchRecord,
  type Changes,
  type Discard,
  type EnrolmentRecord,
  type EventRecord,
  type HabitsRecord,
  isOpen,
  jobIdOf,
  type JobRecord,
  type LedgerEntry,
  type MachineRecord,
  type MailRecord,
  type NodeRecord,
  noJobs,
  outputKeyOf,
  type OutputRecord,
  type PilotRecord,
  type PoolRules,
  type RoomRecord,
  type ShareRecord,
  type SiteRecord,
  type Snapshot,
  type SoftwareRecord,
  type StoredBatch,
  type StoredWorkflow,
  type Template,
  type WorkflowContents,
} from "@/lib/model";
import { assertThat } from "./assert-that";

/** Stands in for the store, and refuses a commit that would rewrite history. */
export class MemoryDatabase {
  readonly batches = new Map<number, BatchRecord>();
  readonly jobs = new Map<string, JobRecord>();
  readonly attempts = new Map<string, AttemptRecord>();
  outputs: OutputRecord[] = [];
  readonly events: EventRecord[] = [];
  readonly mails: MailRecord[] = [];
  readonly ledger: LedgerEntry[] = [];
  readonly nodes = new Map<string, NodeRecord>();
  readonly pilots = new Map<number, PilotRecord>();
  private readonly sites = new Map<string, SiteRecord>();
  readonly software = new Map<string, SoftwareRecord>();
  private rules: Partial<PoolRules> = {};
  private readonly shares = new Map<string, ShareRecord>();
  private readonly habits = new Map<string, HabitsRecord>();
  private readonly workflows = new Map<number, WorkflowContents>();
  private readonly rooms = new Map<string, RoomRecord>();
  private readonly enrolments = new Map<string, EnrolmentRecord>();
  private readonly machines = new Map<string, MachineRecord>();
  private readonly contents = new Map<number, BatchContents[]>();

  commit(given: Changes): void {
    const changes = structuredClone(given);
    this.checkHistoryIsKept(changes);
    for (const room of changes.rooms) this.rooms.set(room.name, room);
    for (const enrolment of changes.enrolments) this.enrolments.set(enrolment.tokenHash, enrolment);
    for (const machine of changes.machines) this.machines.set(machine.name, machine);
    for (const name of changes.departures) this.machines.delete(name);
    for (const site of changes.sites) this.sites.set(site.name, site);
    for (const software of changes.software) this.software.set(software.id, software);
    for (const pilot of changes.pilots) this.pilots.set(pilot.id, pilot);
    for (const batch of changes.batches) this.batches.set(batch.id, batch);
    for (const contents of changes.contents)
      this.contents.set(contents.batchId, [...(this.contents.get(contents.batchId) ?? []), contents]);
    for (const job of changes.jobs) this.jobs.set(jobIdOf(job), job);
    for (const attempt of changes.attempts) this.attempts.set(attemptIdOf(attempt), attempt);
    for (const contents of changes.workflows) this.workflows.set(contents.batchId, contents);
    for (const node of changes.nodes) this.nodes.set(`${node.workflowId}.${node.number}`, node);
    for (const share of changes.shares) this.shares.set(share.user, share);
    this.rules = changes.rules.at(-1) ?? this.rules;
    this.writeOutputs(changes);
    this.events.push(...changes.events);
    this.mails.push(...changes.mails);
    this.ledger.push(...changes.ledger);
    for (const habits of changes.habits) this.habits.set(habits.room, habits);
    for (const batch of changes.batches) if (batch.kind === "jobs") this.checkCounts(batch);
  }

  load(): Snapshot {
    const batches = [...this.batches.values()];
    const open = batches.filter(({ finishedAt }) => finishedAt === null);
    return structuredClone({
      lastBatchId: Math.max(0, ...this.batches.keys()),
      lastPilotId: Math.max(0, ...this.pilots.keys()),
      software: [...this.software.values()],
      sites: [...this.sites.values()],
      pilots: [...this.pilots.values()].filter(({ state }) => state !== "ended"),
      rooms: [...this.rooms.values()],
      enrolments: [...this.enrolments.values()],
      machines: [...this.machines.values()],
      rules: this.rules,
      habits: [...this.habits.values()],
      shares: [...this.shares.values()],
      batches: open.flatMap(({ id }) => this.loadBatch(id) ?? []),
      workflows: open.flatMap(({ id }) => this.loadWorkflow(id) ?? []),
      keyedBatches: batches.filter(({ submissionKey }) => submissionKey !== null),
      jobs: [...this.jobs.values()].filter(({ status }) => isOpen(status.state)),
      attempts: [...this.attempts.values()].filter(({ endedAt }) => endedAt === null),
    });
  }

  loadBatch(id: number): StoredBatch | undefined {
    const record = this.batches.get(id);
    const revisions = this.contents.get(id);
    if (!record || !revisions) return undefined;
    const rowsFromCursor = this.rowsOf(id)
      .map(({ index }) => index)
      .filter((index) => index >= record.cursor);
    return structuredClone({ record, revisions, rowsFromCursor });
  }

  loadWorkflow(id: number): StoredWorkflow | undefined {
    const record = this.batches.get(id);
    const contents = this.workflows.get(id);
    if (!record || !contents) return undefined;
    const nodes = [...this.nodes.values()]
      .filter(({ workflowId }) => workflowId === id)
      .sort((one, other) => one.number - other.number);
    const outputs = this.outputs.flatMap((output) => {
      const part = this.batches.get(output.batchId)?.part;
      return part?.workflowId === id ? [{ ...output, node: part.node }] : [];
    });
    return structuredClone({ record, contents, nodes, outputs });
  }

  templateOf({ batchId, revision }: AttemptRecord): Template {
    const contents = this.contents.get(batchId)?.find((each) => each.revision === revision);
    assertThat(contents !== undefined, `revision ${revision} of batch ${batchId} was not committed`);
    return contents.template;
  }

  rowsOf(batchId: number): JobRecord[] {
    return [...this.jobs.values()].filter((job) => job.batchId === batchId);
  }

  private writeOutputs({ outputs, supplements, discards }: Changes): void {
    const isOf = (job: Discard, output: OutputRecord): boolean => jobIdOf(job) === jobIdOf(output);
    const added = supplements.filter(
      (each) => !this.outputs.some((output) => isOf(each, output) && outputKeyOf(each) === outputKeyOf(output)),
    );
    for (const job of discards)
      this.outputs = this.outputs.filter(
        (output) => !isOf(job, output) || job.only?.includes(outputKeyOf(output)) === false,
      );
    this.outputs.push(...outputs, ...added);
  }

  private checkHistoryIsKept({ jobs, attempts, outputs, supplements, discards, events }: Changes): void {
    // A safeguard that tries a failed job elsewhere notes an interruption.
    const reopenings = events.filter(({ what }) => what.kind === "rerun" || what.kind === "interrupted");
    const rerun = new Set(reopenings.map(({ batchId, index }) => `${batchId}.${index}`));
    for (const job of jobs)
      assertThat(
        rerun.has(jobIdOf(job)) || isOpen(this.jobs.get(jobIdOf(job))?.status.state ?? "queued"),
        `finished job ${jobIdOf(job)} was changed`,
      );
    for (const attempt of attempts)
      assertThat(
        !this.attempts.get(attemptIdOf(attempt))?.endedAt,
        `ended attempt ${attemptIdOf(attempt)} was changed`,
      );
    const finishing = new Set(attempts.filter(({ state }) => state === "finished").map(jobIdOf));
    for (const change of [...outputs, ...supplements, ...discards])
      assertThat(finishing.has(jobIdOf(change)), `the outputs of job ${jobIdOf(change)} changed apart from a result`);
  }

  private checkCounts(batch: BatchRecord): void {
    const rows = this.rowsOf(batch.id);
    const counted = { ...noJobs(), [batch.rowless.state]: batch.size - rows.length };
    for (const { status } of rows) counted[status.state]++;
    assertThat(
      JSON.stringify(counted) === JSON.stringify(batch.counts),
      `the stored counts of batch ${batch.id} disagree with its rows`,
    );
  }
}
