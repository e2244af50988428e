import {
  type AdTexts,
  ClassAd,
  type Context,
  type Expr,
  joinWords,
  printExpr,
  type Scalar,
  type Value,
} from "@/lib/classad";
import type { Instant } from "./ids";
import { imageDigestOf, imageNameOf } from "../images/of-job";
import { gapNeededAfter } from "./losses";
import { needsText } from "./needs";
import { resolvePath } from "../files/paths";
import { withoutSecrets } from "../files/urls";
import type { BatchRecord, JobRecord } from "../records";
import { invalid, isRefusal } from "../errors/refusal";
import { type Safeguard, SAFEGUARDS } from "./safeguards";
import { awaitedSnapshot, restoreRequirements } from "./snapshots";
import { isOpen, JOB_STATUS_NUMBERS } from "./states";
import { readArguments, readEnvironment } from "../template/command-line";
import { nextCronSeconds, readCron } from "../template/cron";
import { dataSetsText } from "../template/data-sets";
import { parseSetting } from "../template/expressions";
import { type Gang, isGang, readGang } from "../template/gang";
import { POLICY_ATTRIBUTES } from "../template/job-policy";
import type { JobSettings } from "../template/job-settings";
import { readRequest, REQUEST_NAMES, REQUESTS } from "../template/requests";
import { readRequirements } from "../template/system";
import { readExecutable, readInitialFolder, readInputFiles, readOutputFiles, readPath } from "../template/transfers";

export interface JobView {
  batch: BatchRecord;
  settings: JobSettings;
  /** For a job without a row, what its row would hold. */
  record: JobRecord;
}

type Reader = (job: JobView) => Scalar | Expr;
type SettingReader = (settings: JobSettings) => Scalar | Expr;

const integer = (value: number | null | undefined): bigint | undefined =>
  value === null || value === undefined ? undefined : BigInt(value);
const seconds = (instant: Instant | null): bigint | undefined => integer(instant && Math.floor(instant / 1000));

function exitField({ record }: JobView, field: "code" | "signal"): bigint | undefined {
  const exit: { code?: number; signal?: number } | null = record.lastExit;
  return integer(exit?.[field]);
}

/** HTCondor's number for it. */
export const PARALLEL_UNIVERSE = 11;

function sizeOfGang({ settings }: JobView, kind: Gang["kind"]): bigint | undefined {
  const gang = settings.shared(readGang);
  return gang?.kind === kind ? integer(gang.count) : undefined;
}

/** The seconds after which an attempt is sure to be stopped. The limit on one execution starts again at each checkpoint. */
function walltimeOf(job: JobView): Expr | undefined {
  const has = (name: string): boolean => jobAttribute(job, name.toLowerCase()) !== undefined;
  const limits = ["AllowedJobDuration", "AllowedExecuteDuration"]
    .filter((name) => has(name) && (name === "AllowedJobDuration" || !has("SuccessCheckpointExitCode")))
    .map((name) => `MY.${name}`);
  return limits.length === 0
    ? undefined
    : parseSetting(limits.length > 1 ? `min({ ${limits.join(", ")} })` : limits.join());
}

/** The pool's own edit to a job with a schedule: the time, in seconds, from which its next run is looked for. */
export const CRON_SINCE = "CronScheduledAt";

function deferralTimeOf({ batch, settings, record }: JobView): Scalar | Expr {
  const pattern = settings.shared(readCron);
  if (pattern === undefined) return settings.expression("deferral_time");
  const since = Number(record.edits[CRON_SINCE]) || (batch.memo.rowlessSince ?? batch.submittedAt) / 1000;
  return integer(nextCronSeconds(pattern, settings.plan.template.timeZone ?? "UTC", since));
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
  JobUniverse: ({ settings }) =>
    isGang(settings) ? BigInt(PARALLEL_UNIVERSE) : settings.text("grid_resource") ? 9n : 5n,
  MinHosts: (job) => sizeOfGang(job, "nodes"),
  MaxHosts: (job) => sizeOfGang(job, "nodes"),
  RequestRanks: (job) => sizeOfGang(job, "ranks"),
  GleanerDataSets: ({ settings }) => dataSetsText(settings),
  GleanerWalltime: walltimeOf,
  GleanerNeeds: needsText,
  GleanerImageDigest: ({ settings }) => imageDigestOf(settings),
  GleanerSoftwarePlatforms: ({ batch, settings }) => {
    const { software, builds } = settings.plan.template;
    return software === undefined ? builds?.platform : (batch.memo.softwarePlatforms?.[software] ?? "");
  },
  JobStatus: ({ record }) => integer(JOB_STATUS_NUMBERS[record.status.state]),
  GleanerRevision: ({ record }) => integer(record.revision),
  GleanerGapNeeded: ({ record }) => integer(gapNeededAfter(record.losses)),
  GleanerState: ({ record }) => record.status.state,
  EnteredCurrentStatus: ({ record }) => seconds(record.changedAt),
  NumJobStarts: ({ record }) => integer(record.starts),
  NumJobMatches: ({ record }) => integer(record.attempts),
  NumVacates: ({ record }) => integer(record.evictions),
  JobCurrentStartDate: ({ record }) => seconds(record.startedAt),
  CompletionDate: ({ record }) => (isOpen(record.status.state) ? undefined : seconds(record.changedAt)),
  RemoteHost: ({ record }) => (record.status.state === "active" ? (record.machine ?? undefined) : undefined),
  LastRemoteHost: ({ record }) => (record.status.state === "active" ? undefined : (record.machine ?? undefined)),
  RemoteWallClockTime: ({ record }) => record.runSeconds,
  // HTCondor counts suspensions as wall time, so policies subtract this. The time above leaves them out already.
  CumulativeSuspensionTime: () => 0n,
  NumJobCompletions: ({ record }) => integer(record.completions),
  MemoryUsage: ({ record: { status } }) => ("usage" in status ? integer(status.usage.peakMemoryMiB) : undefined),
  NumHolds: ({ record }) => integer(record.holds),
  NumShadowStarts: ({ record }) => integer(record.attempts),
  JobRunCount: ({ record }) => integer(record.starts),
  NumCkpts: ({ record }) => integer(record.checkpoint?.number ?? 0),
  JobCurrentStartExecutingDate: ({ record }) => seconds(record.startedAt),
  DAGManJobId: ({ batch }) => integer(batch.part?.workflowId),
  DAGNodeName: ({ batch }) => batch.part?.name,
  HoldReasonSubCode: ({ record: { status } }) => (status.state === "held" ? integer(status.subcode ?? 0) : undefined),
  ExitCode: (job) => exitField(job, "code"),
  ExitSignal: (job) => exitField(job, "signal"),
  ExitBySignal: (job) => exitField(job, "signal") !== undefined,
  HoldReason: ({ record: { status } }) => (status.state === "held" ? status.reason : undefined),
  HoldReasonCode: ({ record: { status } }) => (status.state === "held" ? integer(status.code) : undefined),
  RemoveReason: ({ record: { status } }) => (status.state === "cancelled" ? status.reason : undefined),
  FailureReason: ({ record: { status } }) => (status.state === "failed" ? status.reason : undefined),
};

const shown = (path: string | undefined): string | undefined => path && withoutSecrets(path);

const KEY_READERS: Record<string, SettingReader> = {
  ...Object.fromEntries(
    REQUEST_NAMES.map((name): [string, SettingReader] => [
      name,
      (settings) => readRequest(settings, name) ?? REQUESTS[name].usual,
    ]),
  ),
  Requirements: (settings) => readRequirements(settings) ?? true,
  Rank: (settings) => settings.expression("rank") ?? 0,
  JobPrio: (settings) => integer(settings.integer("priority") ?? 0),
  ...POLICY_ATTRIBUTES,
  UserLog: (settings) => readPath(settings, "log"),
  Cmd: (settings) => shown(readExecutable(settings).path),
  ContainerImage: imageNameOf,
  Arguments: (settings) => joinWords(readArguments(settings) ?? []),
  Environment: (settings) => joinWords(Object.entries(readEnvironment(settings) ?? {}).map((pair) => pair.join("="))),
  Iwd: (settings) => resolvePath(settings.plan.template.folder ?? ".", readInitialFolder(settings) ?? "."),
  In: (settings) => shown(readPath(settings, "input")),
  Out: (settings) => shown(readPath(settings, "output")),
  Err: (settings) => shown(readPath(settings, "error")),
  TransferInput: (settings) => readInputFiles(settings)?.map(withoutSecrets).join(","),
  TransferOutput: (settings) => readOutputFiles(settings)?.join(","),
};

/** What follows from the description. `+Name = ...` replaces these. */
const FROM_SETTINGS: Record<string, Reader> = {
  ...Object.fromEntries(
    Object.entries(KEY_READERS).map(([name, read]): [string, Reader] => [
      name,
      ({ settings }) => settings.shared(read),
    ]),
  ),
  JobBatchName: ({ batch }) => batch.name,
  DeferralTime: deferralTimeOf,
};

const byKey = (readers: Record<string, Reader>): Map<string, Reader> =>
  new Map(Object.entries(readers).map(([name, reader]) => [name.toLowerCase(), reader]));
const FACTS_BY_KEY = byKey(FACTS);
const FROM_SETTINGS_BY_KEY = byKey(FROM_SETTINGS);

const STANDARD_NAMES = new Map(Object.keys({ ...FACTS, ...FROM_SETTINGS }).map((name) => [name.toLowerCase(), name]));

/** One attribute, which reads no more of the template than it needs. `key` is in lower case. */
export function jobAttribute(job: JobView, key: string): Expr | undefined {
  const fact = FACTS_BY_KEY.get(key);
  const value = fact
    ? fact(job)
    : (editOf(job, key) ?? job.settings.attribute(key) ?? FROM_SETTINGS_BY_KEY.get(key)?.(job));
  const expr: Expr | undefined = value === undefined || typeof value === "object" ? value : { kind: "literal", value };
  return key === "requirements" && expr ? withRestoreRequirements(expr, job.record) : expr;
}

/** No edit and no `+Requirements` can send a job to a machine that would lose its snapshot. */
function withRestoreRequirements(own: Expr, record: JobRecord): Expr {
  const snapshot = awaitedSnapshot(record);
  return snapshot ? parseSetting(`(${printExpr(own)}) && ${restoreRequirements(snapshot)}`) : own;
}

function editOf({ record, batch }: JobView, key: string): Expr | undefined {
  for (const edits of [record.edits, batch.edits]) {
    for (const name in edits) if (name.toLowerCase() === key) return parseSetting(edits[name] ?? "");
  }
  return undefined;
}

/** The name under which ads show an attribute, if it is one of the pool's own. */
export const standardName = (name: string): string | undefined => STANDARD_NAMES.get(name.toLowerCase());

export const isFact = (name: string): boolean => FACTS_BY_KEY.has(name.toLowerCase());

export const jobAttributeNames = (job: JobView): string[] => [...STANDARD_NAMES.values(), ...ownNames(job)];

function ownNames({ settings, batch, record }: JobView): string[] {
  const names = [...settings.customNames(), ...Object.keys(batch.edits), ...Object.keys(record.edits)];
  return names.filter((name) => !standardName(name));
}

/** An attribute that cannot be worked out counts as absent, so that a job held for it can still be listed. */
export function soundAttribute(job: JobView, key: string): Expr | undefined {
  try {
    return jobAttribute(job, key);
  } catch (error) {
    if (isRefusal(error)) return undefined;
    throw error;
  }
}

export function jobAd(job: JobView): ClassAd {
  const ad = new ClassAd();
  for (const name of jobAttributeNames(job)) {
    const expr = soundAttribute(job, name.toLowerCase());
    if (expr) ad.set(name, expr);
  }
  return ad;
}

/** The same as text, which spares compiling it. */
export function jobAdTexts(job: JobView): AdTexts {
  const texts: [string, string][] = [];
  for (const names of [STANDARD_NAMES, new Map(ownNames(job).map((name) => [name.toLowerCase(), name]))]) {
    names.forEach((name, key) => {
      const expr = soundAttribute(job, key);
      if (expr) texts.push([name, printExpr(expr)]);
    });
  }
  return Object.fromEntries(texts);
}

/** Works out only what is read, which for a policy expression is little. */
class LazyAd extends ClassAd {
  constructor(private readonly job: JobView) {
    super();
  }

  override find(key: string): ReturnType<ClassAd["find"]> {
    const expr = super.find(key) ? undefined : soundAttribute(this.job, key);
    if (expr) this.set(key, expr);
    return super.find(key);
  }
}

export function jobValue(job: JobView, name: string, context: Context): Value {
  const expr = soundAttribute(job, name.toLowerCase());
  return expr?.kind === "literal" ? expr.value : expr && new LazyAd(job).evaluate(name, undefined, context);
}

export function jobNumber(job: JobView, name: string, context: Context): number | undefined {
  const value = jobValue(job, name, context);
  return typeof value === "bigint" || Number.isFinite(value) ? Number(value) : undefined;
}

export function jobText(job: JobView, name: string, context: Context): string | undefined {
  const value = jobValue(job, name, context);
  return typeof value === "string" ? value : undefined;
}

/** Nothing, for a job that may start at once. In `time() + 60`, the time is that of submission. */
export function deferredUntil(job: JobView): Instant | undefined {
  if (!soundAttribute(job, "deferraltime")) return undefined;
  // A time that stays the same would start the job again as soon as each run had ended.
  if ((editOf(job, "deferraltime") ?? job.settings.attribute("deferraltime")) && job.settings.shared(readCron))
    throw invalid("DeferralTime cannot be set for a job with a cron schedule. Submit it again with other times.");
  const seconds = jobNumber(job, "DeferralTime", { nowSeconds: Math.floor(job.batch.submittedAt / 1000) });
  if (seconds !== undefined && seconds >= 0 && seconds < LATEST_SECONDS) return seconds * 1000;
  throw job.settings.refusal("deferral_time", "expected a time in seconds since 1970, such as QDate + 3600");
}

/** A later time has most likely been given in milliseconds. */
const LATEST_SECONDS = 1e11;

export const isGuarded = (job: JobView, safeguard: Safeguard): boolean =>
  jobValue(job, SAFEGUARDS[safeguard].attribute, { nowSeconds: 0 }) !== false;
