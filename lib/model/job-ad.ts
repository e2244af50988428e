import { ClassAd, type Expr, joinWords, type Scalar } from "@/lib/classad";
import type { Instant } from "./ids";
import { resolvePath } from "./paths";
import type { BatchRecord, Exit, JobRecord, JobStatus } from "./records";
import { isRefusal } from "./refusal";
import { isOpen, JOB_STATUS_NUMBERS } from "./states";
import { readArguments, readEnvironment } from "./template/command-line";
import type { JobSettings } from "./template/job-settings";
import { readMaxRetries } from "./template/job-spec";
import { readRequest, REQUEST_NAMES, REQUESTS } from "./template/requests";
import { readExecutable, readInitialFolder, readInputFiles, readOutputFiles, readPath } from "./template/transfers";

export interface JobView {
  batch: BatchRecord;
  settings: JobSettings;
  /** For a job without a row, what its row would hold. */
  record: JobRecord;
}

type Reader = (job: JobView) => Scalar | Expr;

const integer = (value: number | null | undefined): bigint | undefined =>
  value === null || value === undefined ? undefined : BigInt(value);
const seconds = (instant: Instant | null): bigint | undefined => integer(instant && Math.floor(instant / 1000));
const exitOf = (status: JobStatus): Exit | undefined => ("exit" in status ? status.exit : undefined);

function exitField({ record }: JobView, field: "code" | "signal"): bigint | undefined {
  const exit: { code?: number; signal?: number } | undefined = exitOf(record.status);
  return integer(exit?.[field]);
}

/** What the pool knows to be so. A description cannot set these, so no job can pose as another user's. */
const FACTS: Record<string, Reader> = {
  MyType: () => "Job",
  ClusterId: ({ batch }) => integer(batch.id),
  ProcId: ({ settings }) => integer(settings.index),
  Owner: ({ batch }) => batch.owner,
  User: ({ batch }) => batch.owner,
  QDate: ({ batch }) => seconds(batch.submittedAt),
  TotalSubmitProcs: ({ batch }) => integer(batch.size),
  JobUniverse: () => 5n,
  JobStatus: ({ record }) => integer(JOB_STATUS_NUMBERS[record.status.state]),
  GleanerState: ({ record }) => record.status.state,
  EnteredCurrentStatus: ({ record }) => seconds(record.changedAt),
  NumJobStarts: ({ record }) => integer(record.starts),
  NumJobMatches: ({ record }) => integer(record.attempts),
  NumVacates: ({ record }) => integer(record.evictions),
  JobCurrentStartDate: ({ record }) => seconds(record.startedAt),
  CompletionDate: ({ record }) => (isOpen(record.status.state) ? undefined : seconds(record.changedAt)),
  RemoteHost: ({ record }) => (record.status.state === "active" ? (record.machine ?? undefined) : undefined),
  LastRemoteHost: ({ record }) => (record.status.state === "active" ? undefined : (record.machine ?? undefined)),
  RemoteWallClockTime: ({ record: { status } }) => ("usage" in status ? status.usage.runSeconds : 0),
  ExitCode: (job) => exitField(job, "code"),
  ExitSignal: (job) => exitField(job, "signal"),
  ExitBySignal: (job) => exitOf(job.record.status) && exitField(job, "signal") !== undefined,
  HoldReason: ({ record: { status } }) => (status.state === "held" ? status.reason : undefined),
  HoldReasonCode: ({ record: { status } }) => (status.state === "held" ? integer(status.code) : undefined),
  RemoveReason: ({ record: { status } }) => (status.state === "cancelled" ? status.reason : undefined),
  FailureReason: ({ record: { status } }) => (status.state === "failed" ? status.reason : undefined),
};

/** What follows from the description's keys. `+Name = ...` replaces these. */
const FROM_SETTINGS: Record<string, Reader> = {
  ...Object.fromEntries(
    REQUEST_NAMES.map((name): [string, Reader] => [
      name,
      ({ settings }) => readRequest(settings, name) ?? REQUESTS[name].usual,
    ]),
  ),
  Requirements: ({ settings }) => settings.expression("requirements") ?? true,
  Rank: ({ settings }) => settings.expression("rank") ?? 0,
  JobPrio: ({ settings }) => integer(settings.integer("priority") ?? 0),
  JobBatchName: ({ batch }) => batch.name,
  JobMaxRetries: ({ settings }) => integer(readMaxRetries(settings)),
  Cmd: ({ settings }) => readExecutable(settings).path,
  Arguments: ({ settings }) => joinWords(readArguments(settings) ?? []),
  Environment: ({ settings }) =>
    joinWords(Object.entries(readEnvironment(settings) ?? {}).map((pair) => pair.join("="))),
  Iwd: ({ settings }) => resolvePath(settings.folder, readInitialFolder(settings) ?? "."),
  In: ({ settings }) => readPath(settings, "input"),
  Out: ({ settings }) => readPath(settings, "output"),
  Err: ({ settings }) => readPath(settings, "error"),
  TransferInput: ({ settings }) => readInputFiles(settings)?.join(","),
  TransferOutput: ({ settings }) => readOutputFiles(settings)?.join(","),
};

const byKey = (readers: Record<string, Reader>): Map<string, Reader> =>
  new Map(Object.entries(readers).map(([name, reader]) => [name.toLowerCase(), reader]));
const [FACTS_BY_KEY, FROM_SETTINGS_BY_KEY] = [byKey(FACTS), byKey(FROM_SETTINGS)];

/** One attribute, which reads no more of the template than it needs. `key` is in lower case. */
export function jobAttribute(job: JobView, key: string): Expr | undefined {
  const fact = FACTS_BY_KEY.get(key);
  const value = fact ? fact(job) : (job.settings.expression(`my.${key}`) ?? FROM_SETTINGS_BY_KEY.get(key)?.(job));
  return value === undefined || typeof value === "object" ? value : { kind: "literal", value };
}

export function jobAttributeNames({ settings }: JobView): string[] {
  const isStandard = (name: string): boolean =>
    FACTS_BY_KEY.has(name.toLowerCase()) || FROM_SETTINGS_BY_KEY.has(name.toLowerCase());
  return [
    ...Object.keys(FACTS),
    ...Object.keys(FROM_SETTINGS),
    ...settings.customNames().filter((name) => !isStandard(name)),
  ];
}

/** The whole ad. An attribute that cannot be worked out is left out, so that a job held for it can still be listed. */
export function jobAd(job: JobView): ClassAd {
  const ad = new ClassAd();
  for (const name of jobAttributeNames(job)) {
    try {
      const expr = jobAttribute(job, name.toLowerCase());
      if (expr) ad.set(name, expr);
    } catch (error) {
      if (!isRefusal(error)) throw error;
    }
  }
  return ad;
}
