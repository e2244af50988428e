// Between the engine's records and Prisma's rows.

import type { AdTexts } from "@/lib/classad";
import type * as Model from "@/lib/model";
import { causeOf } from "@/lib/model";
import type * as Row from "./generated/client";

const instantOf = (date: Date | null): Model.Instant | null => date && date.getTime();

/** A row as the commit writes it: every column of the table, with times as instants. Other fields are left out. */
export type Written<Table> = Record<keyof Table, unknown>;

export const readEnrolment = (row: Row.Enrolment): Model.EnrolmentRecord => ({
  ...row,
  createdAt: instantOf(row.createdAt),
  expiresAt: row.expiresAt.getTime(),
  barred: row.barred as unknown as Model.Pc[],
});

export const readRoom = (row: Row.Room): Model.RoomRecord => ({
  ...row,
  policy: row.policy as unknown as Model.Policy,
  parallel: row.parallel as Partial<Model.ParallelTerms>,
  energy: row.energy as Partial<Model.EnergyTerms>,
  sharedFolders: row.sharedFolders as Partial<Model.SharedFolders>,
  // The first release stored no closures.
  timetable: { closures: [], ...(row.timetable as unknown as Omit<Model.Timetable, "closures">) },
  agentUpdate: row.agentUpdate as Model.AgentUpdate | null,
  formerNetworks: row.formerNetworks as Model.RoomRecord["formerNetworks"],
});

export function readMachine(row: Row.Machine): Model.MachineRecord {
  return {
    ...row,
    admin: row.admin as Model.AdminState,
    isolation: row.isolation as Model.Isolation,
    resources: row.resources as unknown as Model.Resources,
    attributes: row.attributes as AdTexts,
    capabilities: row.capabilities as unknown as Model.Capabilities,
    adapter: row.adapter as Model.Adapter | null,
    pc: row.pc as Model.Pc | null,
    returnKeys: row.returnKeys as string[] | null,
    setAside: row.setAside as Model.SetAside | null,
    sleep: row.sleep as Model.MachineRecord["sleep"],
    lastSeenAt: row.lastSeenAt.getTime(),
  };
}

export const writeBatch = (record: Model.BatchRecord): Written<Row.Batch> => ({
  workflowId: record.part?.workflowId ?? null,
  ...record,
});

export function readBatch({ workflowId, ...row }: Row.Batch): Model.BatchRecord {
  return {
    ...row,
    kind: row.kind as Model.BatchRecord["kind"],
    part: row.part as Model.WorkflowPart | null,
    edits: row.edits as AdTexts,
    memo: row.memo as Model.BatchMemo,
    counts: row.counts as Model.JobCounts,
    rowless: row.rowless as Model.RowlessStatus,
    submittedAt: row.submittedAt.getTime(),
    finishedAt: instantOf(row.finishedAt),
  };
}

export function writeTemplate(contents: Model.BatchContents | Model.WorkflowContents): Written<Row.BatchTemplate> {
  const { batchId, revision, revised } = contents;
  const template = "template" in contents ? contents.template : contents.definition;
  return { batchId, revision, template, revisedAt: revised?.at ?? null, changes: revised?.changes ?? null };
}

export function writeFiles({
  batchId,
  revision,
  files,
}: Omit<Model.BatchContents, "template">): Written<Row.BatchFile>[] {
  return files.map((entry, position) => {
    const { hash = null, sizeBytes = 0, executable = false } = entry.kind === "file" ? entry : {};
    return { batchId, revision, position, path: entry.path, hash, sizeBytes, executable };
  });
}

export function readFile({ path, hash, sizeBytes, executable }: Row.BatchFile): Model.FileEntry {
  return hash === null
    ? { kind: "folder", path }
    : { kind: "file", path, hash, sizeBytes: Number(sizeBytes), executable };
}

export function writeJob(record: Model.JobRecord): Written<Row.Job> {
  const { status } = record;
  return Object.assign(
    { state: status.state, detail: { ...status, state: undefined }, cause: causeOf(status) },
    record,
  );
}

export function readJob({ state, detail, cause, ...row }: Row.Job): Model.JobRecord {
  const status = { state, ...(detail as object) } as Model.JobStatus;
  return {
    ...row,
    status,
    lastExit: row.lastExit as Model.Exit | null,
    edits: row.edits as AdTexts,
    losses: row.losses as Model.Losses | null,
    checkpoint: row.checkpoint as Model.Checkpoint | null,
    startedAt: instantOf(row.startedAt),
    changedAt: row.changedAt.getTime(),
  };
}

export function writeNodes({
  batchId,
  index,
  number: attempt,
  assignedAt,
  nodes,
}: Model.Assignment): Written<Row.AttemptNode>[] {
  return nodes.map((node) => ({ batchId, index, attempt, assignedAt, ...node }));
}

export function readAttempt(row: Row.Attempt & { nodes: Row.AttemptNode[] }): Model.AttemptRecord {
  const nodes = row.nodes.map(({ batchId, index, attempt, assignedAt, ...node }) => node);
  return {
    ...row,
    state: row.state as Model.AttemptState,
    freezes: row.freezes as Model.Freeze[] | null,
    shared: row.shared as Model.SharedStore | null,
    nodes: nodes.sort((one, other) => one.number - other.number) as unknown as Model.AttemptRecord["nodes"],
    queuedAt: row.queuedAt.getTime(),
    assignedAt: row.assignedAt.getTime(),
    startedAt: instantOf(row.startedAt),
    endedAt: instantOf(row.endedAt),
  };
}

export function writeOutput(record: Model.OutputRecord): Written<Omit<Row.Output, "id">> {
  const { content } = record;
  return { ...record, content: content === undefined ? null : `\\x${Buffer.from(content, "base64").toString("hex")}` };
}

export interface StoredOutput extends Model.OutputRecord {
  id: number;
}

export function readOutput({ content, ...row }: Omit<Row.Output, "content"> & Partial<Row.Output>): StoredOutput {
  const inline = content ? { content: Buffer.from(content).toString("base64") } : {};
  return {
    ...row,
    ...inline,
    id: Number(row.id),
    role: row.role as Model.OutputRole,
    sizeBytes: Number(row.sizeBytes),
  };
}

export const readNode = (row: Row.Node): Model.NodeRecord => row as unknown as Model.NodeRecord;

export function readEvent(row: Row.Event): Model.EventRecord & { id: number } {
  return { ...row, id: Number(row.id), at: row.at.getTime(), what: row.what as unknown as Model.EventRecord["what"] };
}

export function readShare(row: Row.Share): Model.ShareRecord {
  return {
    ...row,
    formerGroups: row.formerGroups as Model.ShareRecord["formerGroups"],
    firstUsedAt: instantOf(row.firstUsedAt),
    countedAt: row.countedAt.getTime(),
  };
}

export const readSite = (row: Row.Site): Model.SiteRecord => row as unknown as Model.SiteRecord;

export const readSoftware = (row: Row.Software): Model.SoftwareRecord => ({
  ...(row as unknown as Model.SoftwareRecord),
  createdAt: row.createdAt.getTime(),
});

export function readPilot(row: Row.Pilot): Model.PilotRecord {
  return {
    ...row,
    state: row.state as Model.PilotState,
    shape: row.shape as unknown as Model.PilotShape,
    recordedAt: row.recordedAt.getTime(),
    submittedAt: instantOf(row.submittedAt),
    startedAt: instantOf(row.startedAt),
    endedAt: instantOf(row.endedAt),
  };
}
