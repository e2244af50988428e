import * as z from "zod";
import {
  ADMIN_STATES,
  ATTEMPT_STATES,
  ISOLATIONS,
  JOB_STATES,
  LIMITS,
  LINK_STATES,
  OUTPUT_ROLES,
  OWNER_STATES,
  ROLES,
  type Template,
} from "@/lib/model";
import { count, exit, hash, resources, text } from "../common";

const time = z.iso.datetime();
const macroName = z.string().regex(/^[\w.]{1,256}$/, "expected letters, digits, _ and .");
const value = text(LIMITS.valueCharacters);

export const template = z
  .object({
    version: z.literal(1),
    seed: count.describe("Fixes what $RANDOM_INTEGER and $RANDOM_CHOICE draw."),
    folder: text(4_096).optional().describe("The absolute path that the batch is submitted from."),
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
  .describe("A submit file as JSON, with one group for each queue statement.") satisfies z.ZodType<Template>;

export const ad = z
  .record(z.string(), z.unknown())
  .describe("Attributes under HTCondor's names. An expression is written /Expr(text)/.");

export const batch = z.object({
  id: z.int(),
  name: z.string(),
  owner: z.string(),
  size: count,
  counts: z.record(z.enum(JOB_STATES), count),
  folder: z.string().nullable().describe("Where it was submitted from, if from a command line."),
  revision: count.describe("Rises whenever the counts change."),
  submittedAt: time,
  finishedAt: time.nullable(),
});
export type Batch = z.infer<typeof batch>;

export const job = z.object({
  id: z.string(),
  batch: z.int(),
  index: count,
  state: z.enum(JOB_STATES),
  reason: z.string().nullable().describe("Why it is held, failed or cancelled."),
  exit: exit.nullable(),
  notices: z.array(z.string()),
  command: z.array(z.string()).describe("The program and its arguments."),
  machine: z.string().nullable(),
  starts: count,
  evictions: count,
  runSeconds: z.number().nullable(),
  startedAt: time.nullable(),
  changedAt: time,
  ad: ad.optional(),
});
export type Job = z.infer<typeof job>;

export const attempt = z.object({
  number: z.int(),
  state: z.enum(ATTEMPT_STATES),
  nodes: z.array(z.object({ number: count, machine: z.string(), resources })),
  reason: z.string().nullable(),
  assignedAt: time,
  startedAt: time.nullable(),
  endedAt: time.nullable(),
});
export type Attempt = z.infer<typeof attempt>;

export const output = z.object({
  id: z.int().describe("Rises in the order in which outputs are accepted."),
  index: count,
  item: count,
  role: z.enum(OUTPUT_ROLES),
  path: z.string().describe("Inside the job's folder."),
  destination: z.string().nullable().describe("Where the description puts it, from the batch's folder."),
  hash,
  sizeBytes: count,
  executable: z.boolean(),
  content: z.base64().optional().describe("The bytes of a small output, if they were asked for."),
});
export type Output = z.infer<typeof output>;

export const machine = z.object({
  name: z.string(),
  room: z.string(),
  link: z.enum(LINK_STATES),
  owner: z.enum(OWNER_STATES),
  admin: z.enum(ADMIN_STATES),
  isolation: z.enum(ISOLATIONS),
  enrolledBy: z.string(),
  version: z.string(),
  resources,
  free: z.object({ cpus: z.int(), memoryMiB: z.int(), diskKiB: z.int(), gpus: z.int() }),
  attempts: count,
  lastSeenAt: time,
  ad,
});
export type Machine = z.infer<typeof machine>;

export const user = z.object({ name: z.string(), role: z.enum(ROLES) });
export type User = z.infer<typeof user>;

export const account = user.extend({ createdAt: time, canSignIn: z.boolean() });
export type Account = z.infer<typeof account>;

export const token = z.object({ id: z.int(), label: z.string(), createdAt: time });
export type Token = z.infer<typeof token>;

export const link = z.object({
  path: z.string().describe("A page of the portal that sets the password, once."),
  expiresAt: time,
});
export type Link = z.infer<typeof link>;

export const example = z.object({ name: z.string(), title: z.string(), summary: z.string() });
export type Example = z.infer<typeof example>;

export const submitted = z.object({ batch: z.int(), jobs: count });
export type Submitted = z.infer<typeof submitted>;
