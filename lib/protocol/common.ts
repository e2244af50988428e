import * as z from "zod";
import {
  type EnergyTerms,
  type FileEntry,
  INTERRUPTIONS,
  isConfined,
  isTimeZone,
  LIMITS,
  NETWORKS,
  normalise,
  OUTPUT_ROLES,
  type ParallelTerms,
  type Policy,
  POLICY_PRESETS,
  REFUSAL_CODES,
  type Resources,
  type RoomTerms,
  type SharedFolders,
  SLEEP_DEPTHS,
} from "@/lib/model";
import "./no-eval";

/** PostgreSQL can store neither a NUL nor half of a surrogate pair. */
export const text = (most: number): z.ZodString =>
  z
    .string()
    .max(most)
    .refine((value) => !/[\0\p{Surrogate}]/u.test(value), "must hold no NUL and no broken character");

export const timeZone = text(100).refine(isTimeZone, "expected a time zone such as Europe/London");

export const count = z.int().min(0);
export const hash = z.string().regex(/^[0-9a-f]{64}$/, "expected a SHA-256 in lower-case hexadecimal");

const NAME_RULE = "use letters, digits and . _ - @, starting with a letter or a digit";
export const machineName = z.string().regex(/^[A-Za-z0-9][\w.@-]{0,252}$/, NAME_RULE);
export const roomName = z
  .string()
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{N}_.@ -]{0,63}$/u,
    "use up to 64 letters, digits, spaces and . _ - @, starting with a letter or a digit",
  );
export const userName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][a-z0-9_.@-]{0,63}$/, NAME_RULE);

/** A path in a description. It may leave the submit folder, because it only ever names something. */
export const sourcePath = text(LIMITS.pathCharacters)
  .min(1)
  .refine((path) => normalise(path) === path, "must have no needless . or / in it");
/** A path that something will be written to. */
export const confinedPath = text(LIMITS.pathCharacters).refine(isConfined, "must stay inside its folder");

export function fileEntry(path: z.ZodString): z.ZodType<FileEntry, FileEntry> {
  return z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("file"), path, hash, sizeBytes: count, executable: z.boolean() }),
    z.object({ kind: z.literal("folder"), path }),
  ]);
}

export const resources = z
  .object({
    cpus: count.max(100_000),
    memoryMiB: count,
    diskKiB: count,
    gpus: count.max(1_000),
  })
  .meta({ id: "Resources" }) satisfies z.ZodType<Resources>;

export const machineAttributes = z
  .record(z.string().regex(/^[A-Za-z]\w{0,127}$/), text(4_096))
  .refine((ad) => Object.keys(ad).length <= 1_000, "must be no more than 1,000");

export const exit = z.union([z.object({ code: z.int() }), z.object({ signal: z.int() })]).meta({ id: "Exit" });

const amount = z.number().min(0).max(1_000_000);
const expression = text(10_000).optional();

export const periods = z
  .array(
    z
      .object({ day: count.max(6), from: count.max(1_440), to: count.max(1_440) })
      .refine(({ from, to }) => from < to, "must end after it starts"),
  )
  .max(700);

export const policy = z
  .object({
    preset: z.enum(POLICY_PRESETS),
    options: z
      .object({
        idleMinutes: amount,
        maxLoad: amount,
        hoursFrom: count.max(1_440).describe("Office hours, in minutes past midnight."),
        hoursTo: count.max(1_440),
        days: z.array(count.max(6)).max(7).describe("The days that have office hours. 0 is Sunday."),
        schedule: periods
          .nullable()
          .describe("Office hours that differ from day to day, in place of the hours and the days."),
        whileSignedIn: z.boolean(),
        onBattery: z.boolean(),
        interruption: z.enum(INTERRUPTIONS),
        suspendMinutes: amount,
        graceSeconds: amount,
        freezeHours: amount.describe(
          "The longest that a job which cannot be saved may stay frozen, in place of being evicted. With 0, none is.",
        ),
        maxCores: count.nullable(),
        users: z.array(userName).max(1_000),
        groups: z.array(text(64)).max(1_000),
        sleep: z.enum([...SLEEP_DEPTHS, "off"]),
        sleepMinutes: amount,
        trayIcon: z.boolean().describe("Whether the person at a PC sees an icon that offers a pause."),
      })
      .partial()
      .optional()
      .describe("Those of the preset's numbers and choices that are changed."),
    start: expression,
    suspend: expression,
    continue: expression,
    preempt: expression,
    kill: expression,
    rank: expression,
    hibernate: expression,
  })
  .meta({ id: "Policy" }) satisfies z.ZodType<Policy>;

export const parallelTerms = z
  .object({
    accepts: z
      .boolean()
      .nullable()
      .describe("Null leaves it to the preset, of which only dedicated takes parallel jobs."),
    overridesOwner: z.boolean(),
    group: roomName.nullable().describe("A parallel job stays inside one. Null for the room's name."),
    network: z.enum(NETWORKS),
    gigabits: amount,
    maxRanks: count.nullable(),
    sizes: z.array(count.min(1)).max(100).describe("The only numbers of ranks that are allowed, if there are any."),
    maxRankMemoryMiB: count.nullable(),
    maxNodeMemoryMiB: count.nullable(),
    wholeNodes: z.boolean(),
    reserveMinutes: amount.nullable().describe("How long a reservation may keep jobs off idle cores."),
    serialMinutes: amount
      .nullable()
      .describe("On a fast network, the longest walltime of a job that has no use for it."),
  })
  .partial()
  .meta({ id: "ParallelTerms" }) satisfies z.ZodType<Partial<ParallelTerms>>;

export const energyTerms = z
  .object({
    busyWatts: amount.describe("Of one PC, with every core at work."),
    idleWatts: amount,
    asleepWatts: amount,
    pricePerKWh: amount,
    carbonKgPerKWh: amount,
  })
  .partial()
  .meta({ id: "EnergyTerms" }) satisfies z.ZodType<Partial<EnergyTerms>>;

export const sharedFolders = z
  .object({
    paths: z.array(text(500)).max(20).describe("Where the room's machines and its users' computers mount them."),
    sameNames: z.boolean().describe("Whether a user's account on the machines has their name in the portal."),
    accounts: z
      .record(userName, z.string().regex(/^\w[\w.@\\-]{0,127}$/, "expected the name of an account"))
      .refine((all) => Object.keys(all).length <= 2_000, "must be those of at most 2,000 users")
      .describe("The accounts that have other names, by user."),
  })
  .partial()
  .meta({ id: "SharedFolders" }) satisfies z.ZodType<Partial<SharedFolders>>;

export const room = z.object({
  name: roomName,
  policy,
  timeZone: z.string(),
  parallel: parallelTerms.describe("Those of its terms for parallel jobs that have been changed."),
  members: z.array(z.string()).optional().describe("Those of the groups that its policy names."),
  sharedFolders: sharedFolders.optional(),
  closures: z.array(z.object({ from: z.number(), to: z.number(), reason: z.string().nullable() })).optional(),
}) satisfies z.ZodType<RoomTerms>;

/** The one shape of every error, in the API and for agents. */
export const errorBody = z.object({
  error: z.object({ code: z.enum([...REFUSAL_CODES, "internal"]), message: z.string() }),
});
export type ErrorBody = z.infer<typeof errorBody>;

export const STATUS_OF_ERROR: Record<ErrorBody["error"]["code"], number> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  "not-found": 404,
  conflict: 409,
  "too-large": 413,
  busy: 429,
  internal: 500,
  "no-space": 507,
};

export const product = z.object({
  role: z.enum(OUTPUT_ROLES),
  path: confinedPath,
  hash,
  sizeBytes: count.max(LIMITS.fileBytes),
  executable: z.boolean(),
  content: z
    .base64()
    .max(2 * LIMITS.inlineOutputBytes)
    .optional(),
  isInPlace: z.boolean().optional(),
});
