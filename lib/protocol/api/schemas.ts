import * as z from "zod";
import {
  ADMIN_STATES,
  ATTEMPT_STATES,
  ISOLATIONS,
  JOB_STATES,
  LIMITS,
  LINK_STATES,
  NODE_STEPS,
  type Origin,
  OUTPUT_ROLES,
  OWNER_STATES,
  PLACEMENTS,
  type PoolRules,
  ROLES,
  SAFEGUARD_NAMES,
  type ShareTerms,
  type Template,
} from "@/lib/model";
import { timeZone, count, exit, hash, resources, text } from "../common";

export const time = z.iso.datetime();
export const etag = z.string().describe("Changes whenever somebody edits the record. Send it back with a change.");
export const expectedEtag = text(100)
  .optional()
  .describe("The record's etag when it was read. If it has another now, the change is refused as a conflict.");
/** For an operation that also creates. */
export const expectedEtagOrNew = text(100)
  .nullish()
  .describe(
    "The record's etag when it was read, or null if it must be new. Otherwise the change is refused as a conflict.",
  );

const macroName = z.string().regex(/^[\w.]{1,256}$/, "expected letters, digits, _ and .");
const value = text(LIMITS.valueCharacters);

export const environment = z
  .record(text(1_000), value)
  .refine((all) => Object.keys(all).length <= 10_000, "must have at most 10,000 variables");

export const origin = z
  .object({
    form: text(100),
    values: z.record(text(200), text(LIMITS.descriptionBytes)),
    isOutdated: z.boolean().optional().describe("The settings have since been corrected apart from the form."),
  })
  .describe("The form that it came from, and what was typed there.")
  .meta({ id: "Origin" }) satisfies z.ZodType<Origin>;

const additions = z
  .array(z.object({ key: text(257), value, at: text(2_000).optional() }))
  .max(LIMITS.keysPerDescription)
  .optional();

const templateSource = z
  .object({
    file: text(4_096),
    hashes: z.record(text(4_096), hash).describe("Of the description, its includes and its lists of items."),
    before: additions,
    after: additions,
    queue: value.optional(),
    variables: environment.optional(),
    typedIn: text(4_096).optional(),
    overridden: z
      .record(text(4_096), z.int().min(1))
      .optional()
      .describe("The keys that have been changed apart from the description, each with the revision before that."),
  })
  .describe("How it was read, so that `gleaner rerun` can read a corrected description in the same way.");

export const template = z
  .object({
    version: z
      .literal([1, 2])
      .describe("Version 2 has HTCondor's macro functions. Version 1 keeps those of the first release."),
    seed: count.describe("Fixes what $RANDOM_INTEGER and $RANDOM_CHOICE draw."),
    folder: text(4_096).optional().describe("The absolute path that the batch is submitted from."),
    directory: text(LIMITS.pathCharacters).optional().describe("The place inside the folder that paths start from."),
    environment: environment.optional().describe("The variables from which getenv chooses."),
    joinStreams: z
      .boolean()
      .optional()
      .describe("Whether a file that all jobs name for standard output or error is to hold that of them all."),
    timeZone: timeZone.optional().describe("The zone that cron_hour and its kin are in. Without it, UTC."),
    origin: origin.optional(),
    source: templateSource.optional(),
    groups: z
      .array(
        z.object({
          settings: z
            .array(z.object({ key: macroName, value, at: text(2_000).optional() }))
            .max(LIMITS.keysPerDescription)
            .describe("Submit keys and macros, unexpanded. Those of earlier groups still hold."),
          copies: count
            .max(LIMITS.jobsPerBatch)
            .describe("Jobs for each row of the table, or in all if there is no table."),
          table: z
            .object({
              columns: z.array(macroName).max(LIMITS.keysPerDescription),
              rows: z.array(z.array(value)).max(LIMITS.variationsPerBatch),
              rowNumbers: z.array(count).optional(),
            })
            .optional(),
        }),
      )
      .max(LIMITS.variationsPerBatch),
  })
  .describe("A submit file as JSON, with one group for each queue statement.")
  .meta({ id: "Template" }) satisfies z.ZodType<Template>;

export const ad = z
  .record(z.string(), z.unknown())
  .describe("Attributes under HTCondor's names. An expression is written /Expr(text)/.")
  .meta({ id: "Ad" });

export const adTexts = z
  .record(z.string(), z.string())
  .describe("The same attributes, each as the text of its expression.")
  .meta({ id: "AdTexts" });

export const batch = z
  .object({
    id: z.int(),
    kind: z.enum(["jobs", "workflow"]).describe("A workflow's size and counts are of its nodes."),
    part: z
      .object({ workflow: z.int(), node: z.string(), step: z.enum(NODE_STEPS) })
      .nullable()
      .describe("For a batch that a workflow has made."),
    name: z.string(),
    owner: z.string(),
    size: count,
    counts: z.record(z.enum(JOB_STATES), count),
    folder: z.string().nullable().describe("Where it was submitted from, if from a command line."),
    matlabRun: z.int().nullable().describe("The MATLAB run that it is a stage of."),
    revision: count.describe("Rises whenever the counts change, for `afterRevision`. It does not count corrections."),
    currentRevision: count.describe("The revision of its files and settings with which its jobs start, from 1."),
    latestRevision: count.describe("Later than the current one while only chosen jobs have been given it."),
    advice: z
      .string()
      .nullable()
      .describe("For a batch with a job that keeps losing its work, what it has lost and what would help."),
    dormantSeconds: z
      .number()
      .describe("How long it was finished before reruns. That is not part of its elapsed time."),
    submittedAt: time,
    finishedAt: time.nullable(),
  })
  .meta({ id: "Batch" });
export type Batch = z.infer<typeof batch>;

export const job = z
  .object({
    id: z.string(),
    batch: z.int(),
    index: count,
    revision: count.describe("The revision of its batch's files and settings that it has."),
    state: z.enum(JOB_STATES),
    reason: z.string().nullable().describe("Why it is held, failed or cancelled."),
    errorLine: z.string().nullable().describe("For a failed job, the line of standard error that best says why."),
    exit: exit.nullable(),
    notices: z.array(z.string()),
    command: z.array(z.string()).describe("The program and its arguments."),
    machine: z.string().nullable(),
    starts: count,
    evictions: count,
    runSeconds: z.number().nullable(),
    peakMemoryMiB: count.nullable(),
    startedAt: time.nullable(),
    changedAt: time,
    ad: ad.optional(),
    adTexts: adTexts.optional(),
  })
  .meta({ id: "Job" });
export type Job = z.infer<typeof job>;

export const attempt = z
  .object({
    number: z.int(),
    revision: count,
    state: z.enum(ATTEMPT_STATES),
    nodes: z.array(
      z.object({ number: count, machine: z.string(), room: z.string(), resources, ranks: count.nullable() }),
    ),
    reason: z.string().nullable(),
    lostSeconds: z.number().nullable().describe("If it was cut short, its run time since its last checkpoint."),
    freezes: z
      .array(z.object({ from: time, to: time.nullable() }))
      .describe("The times that it spent frozen while its PC was wanted. The last has no end while it lasts."),
    queuedAt: time,
    assignedAt: time,
    startedAt: time.nullable(),
    endedAt: time.nullable(),
  })
  .meta({ id: "Attempt" });
export type Attempt = z.infer<typeof attempt>;

export const output = z
  .object({
    id: z.int().describe("Rises in the order in which outputs are accepted."),
    batch: z.int(),
    index: count,
    item: count,
    role: z.enum(OUTPUT_ROLES),
    path: z.string().describe("Inside the job's folder."),
    destination: z.string().nullable().describe("Where the description puts it, from the batch's folder."),
    hash,
    sizeBytes: count,
    executable: z.boolean(),
    content: z.base64().optional().describe("The bytes of a small output, if they were asked for."),
  })
  .meta({ id: "Output" });
export type Output = z.infer<typeof output>;

export const machine = z
  .object({
    name: z.string(),
    room: z.string().describe("For a pilot's machine, its site."),
    pilotId: z.int().nullable().describe("The pilot that has brought it."),
    link: z.enum(LINK_STATES),
    owner: z.enum(OWNER_STATES),
    admin: z.enum(ADMIN_STATES),
    adminReason: z.string().nullable(),
    isSetAside: z.boolean().describe("It failed jobs that then succeeded elsewhere."),
    sensorFault: z.string().nullable().describe("While there is one, the owner counts as present."),
    powerFault: z.string().nullable().describe("Why it cannot be kept awake, put to sleep or woken."),
    isolation: z.enum(ISOLATIONS),
    enrolledBy: z.string(),
    version: z.string(),
    capabilities: z.object({
      offered: z.array(z.string()).describe("What its agent can do beyond running plain jobs."),
      unavailable: z.record(z.string(), z.string()).describe("What the machine does not allow, each with the reason."),
    }),
    bundle: z.string().nullable().describe("The hash of its agent's file, once it has connected to this portal."),
    isUpdateDue: z.boolean().describe("Its room has been asked to run another bundle."),
    updateFault: z.string().nullable(),
    adapter: z.object({ mac: z.string(), subnet: z.string() }).nullable(),
    resources,
    free: z.object({ cpus: z.int(), memoryMiB: z.int(), diskKiB: z.int(), gpus: z.int() }),
    attempts: count,
    lastSeenAt: time,
    ad,
    adTexts: adTexts.optional(),
  })
  .meta({ id: "Machine" });
export type Machine = z.infer<typeof machine>;

export const user = z.object({ name: z.string(), role: z.enum(ROLES) }).meta({ id: "User" });
export type User = z.infer<typeof user>;

export const account = user
  .extend({
    createdAt: time,
    etag,
    canSignIn: z.boolean(),
    providers: z.array(z.string()).describe("How the user has signed in: local, ldap or oidc."),
    isDisabled: z.boolean(),
    hasLapsed: z.boolean().describe("The campus no longer vouches for it, so its sessions and tokens are refused."),
    email: z.string().nullable(),
  })
  .meta({ id: "Account" });
export type Account = z.infer<typeof account>;

export const token = z
  .object({
    id: z.int(),
    label: z.string(),
    createdAt: time,
    expiresAt: time.nullable().describe("Null only for the token in the portal's data folder."),
    isEndingSoon: z.boolean().describe("Its user is being reminded to replace it."),
  })
  .meta({ id: "Token" });
export type Token = z.infer<typeof token>;

export const link = z
  .object({
    path: z.string().describe("A page of the portal that sets the password, once."),
    expiresAt: time,
  })
  .meta({ id: "PasswordLink" });
export type Link = z.infer<typeof link>;

export const example = z.object({ name: z.string(), title: z.string(), summary: z.string() }).meta({ id: "Example" });

export const submitted = z.object({ batch: z.int(), jobs: count }).meta({ id: "Submitted" });
export type Submitted = z.infer<typeof submitted>;

export const event = z
  .object({
    id: z.int().describe("Rises in the order in which events are committed."),
    batch: z.int(),
    index: count.nullable().describe("Null if it happened to many jobs at once, which `ranges` then lists."),
    at: time,
    what: z
      .discriminatedUnion("kind", [
        z.object({ kind: z.literal("started"), machine: z.string() }),
        z.object({
          kind: z.literal("checkpointed"),
          machine: z.string(),
          number: count,
          sizeBytes: count,
          workSeconds: z.number().optional().describe("For a snapshot, how long the job had run in all."),
        }),
        z.object({ kind: z.literal("restored"), machine: z.string(), number: count, workSeconds: z.number() }),
        z.object({ kind: z.literal("interrupted"), reason: z.string(), lostSeconds: z.number() }),
        z.object({ kind: z.literal("exited"), exit, runSeconds: z.number() }),
        z.object({ kind: z.literal("held"), reason: z.string(), code: z.int(), subcode: z.int().optional() }),
        z.object({
          kind: z.enum(["unrunnable", "released", "cancelled", "no-snapshot", "losing"]),
          reason: z.string(),
        }),
        z.object({ kind: z.literal("safeguard"), safeguard: z.enum(SAFEGUARD_NAMES), text: z.string() }),
        z.object({ kind: z.literal("rerun") }),
      ])
      .describe("Starts and exits are kept only for a batch that has a log. Later releases may add kinds."),
    ranges: z.array(z.object({ from: count, to: count })).optional(),
  })
  .meta({ id: "JobEvent" });
export type JobEvent = z.infer<typeof event>;

export const node = z
  .object({
    number: count,
    name: z.string(),
    state: z.enum(JOB_STATES),
    step: z.enum(NODE_STEPS),
    batch: z.int().nullable().describe("That of its latest step."),
    parents: z.array(count).describe("Their numbers."),
    inside: count.nullable().describe("The SUBDAG node that it belongs to."),
    retries: count,
    revision: count.describe("The workflow's, when it last started."),
    reason: z.string().nullable(),
  })
  .meta({ id: "WorkflowNode" });
export type WorkflowNode = z.infer<typeof node>;

export const explanation = z
  .object({
    summary: z.string().describe("One plain sentence."),
    details: z.array(z.string()),
    gathering: z
      .object({
        cores: count,
        neededCores: count,
        startsBy: time.nullable().describe("Null if jobs in its way have no walltime."),
      })
      .optional()
      .describe("For a parallel job that has a reservation."),
  })
  .meta({ id: "Explanation" });

export const groupName = z
  .string()
  .regex(/^[A-Za-z][\w.-]{0,63}$/, "use up to 64 letters, digits and . _ -, starting with a letter");
const cap = count.max(1_000_000_000).nullable();
const distinct = (items: { name: string }[]): boolean => new Set(items.map(({ name }) => name)).size === items.length;

const days = z.number().positive().max(100_000).nullable();

/** A build's own code can read these, so they must hold no password. */
const source = (schemes: RegExp): z.ZodString =>
  z
    .string()
    .trim()
    .max(500)
    .refine(
      (text) => text === "" || (schemes.test(text) && URL.canParse(text)),
      "expected an address such as https://mirror.example.edu/conda",
    )
    .refine((text) => !/^\w+:\/\/[^/]*@/.test(text), "must hold no name or password, since users' builds can read it");
const mirror = source(/^(https?|file):\/\/\S+$/);

const softwareSources = z
  .object({
    condaMirror: mirror.describe("In place of https://conda.anaconda.org. Each channel is a folder of it."),
    pipIndex: mirror.describe("In place of https://pypi.org/simple."),
    cranMirror: mirror.describe("In place of the repositories that a renv.lock names."),
    proxy: source(/^https?:\/\/\S+$/),
  })
  .describe("Where builds of software get their packages. An empty text means the usual.");

const hosts = z
  .array(
    z
      .string()
      .toLowerCase()
      .regex(
        /^(\*\.)?[a-z0-9.-]{1,253}(:\d{1,5})?$/,
        "expected a host such as data.example.edu, *.example.edu or host:8080",
      ),
  )
  .max(1_000);

export const rules = z.object({
  halfLifeHours: z.number().min(0.001).max(100_000).describe("How soon past use stops counting against a user."),
  registries: hosts.describe("Where the portal may pull images from."),
  allowedHosts: hosts.describe("Where URL inputs may come from."),
  softwareSources,
  limits: z
    .array(
      z.object({
        name: z
          .string()
          .toLowerCase()
          .regex(/^[a-z_][\w.]{0,63}$/, "use up to 64 letters, digits, _ and ."),
        count: count.max(1_000_000_000),
      }),
    )
    .max(1_000)
    .refine(distinct, "must all have different names")
    .describe("For concurrency_limits."),
  groups: z
    .array(z.object({ name: groupName, weight: z.number().min(0.001).max(1e6), maxCores: cap }))
    .max(1_000)
    .refine(distinct, "must all have different names"),
  placement: z.enum(PLACEMENTS).describe("`blind` pays no heed to timetables, visitors, run times or rooms' watts."),
  wakesPerMinute: count.max(100_000).describe("The most sleeping machines that are woken in a minute."),
  historyDays: days.describe("How long a finished batch is kept, with its files. Null is for ever."),
  uploadDays: days.describe("How long an upload that nothing uses is kept."),
  maxStorageMiB: cap.describe("The storage quota of each user who has none of their own."),
}) satisfies z.ZodType<PoolRules>;

export const shareTerms = z.object({
  factor: z.number().min(1).max(1e12).describe("Multiplies the user's recent use. The usual one is 1,000."),
  group: groupName.nullable(),
  maxCores: cap,
  maxOpenJobs: cap,
  maxStorageMiB: cap.describe("In place of the pool's."),
}) satisfies z.ZodType<ShareTerms>;

export const share = shareTerms
  .extend({
    etag,
    user: z.string(),
    cores: count,
    recentCores: z.number().describe("Cores in use, averaged with the half-life, and at least 0.5."),
    totalCoreHours: z.number(),
    firstUsedAt: time.nullable(),
    lastUsedAt: time.nullable(),
  })
  .meta({ id: "Share" });
export type Share = z.infer<typeof share>;
