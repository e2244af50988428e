import * as z from "zod";
import {
  CALL_STATUSES,
  JOB_STATES,
  LIMITS,
  MATLAB_RUNTIMES,
  MATLAB_STAGES,
  type MatlabSettings,
  MOST_OWN_PATHS,
  REVISION_SCOPES,
  ROUND_CAUSES,
} from "@/lib/model";
import { confinedPath, count, text } from "../../common";
import { confinedFiles, files, limit, needs, type Operation, serial, submissionKey } from "./parts";
import { changes as revisionChanges } from "./revisions";

const release = z.string().regex(/^R20\d\d[ab]$/, "expected a release such as R2022b");

const localPath = text(4_096);
const folder = z.union([z.literal("."), confinedPath]);

const settings = z
  .object({
    name: text(150).default(""),
    entry: confinedPath.describe("A function, a script or a standalone program among the files."),
    projectName: confinedPath
      .refine((name) => !/[/\\]/.test(name), "expected the name of one folder")
      .default("project")
      .describe("The name that the folder of the files has in a job."),
    startIn: folder.optional().describe("The folder in which calls start. Without one, it is the entry's."),
    pathFolders: z.array(folder).max(200).default([]).describe("Folders that are on the path after the entry's own."),
    addsSubfolders: z.boolean().default(false).describe("Whether the subfolders of pathFolders are on the path too."),
    ownPaths: z
      .array(z.object({ path: text(1_000).min(1), sentAs: folder.optional() }))
      .max(MOST_OWN_PATHS)
      .optional()
      .describe(
        "Absolute paths in the code that exist on the user's computer. Calls use the files at sentAs in place of one. Without sentAs, a call that uses one fails unless its PC has it.",
      ),
    runtime: z.enum(MATLAB_RUNTIMES).optional().describe("Without one, the best that the pool has."),
    release: release.optional(),
    inputs: z
      .array(z.object({ name: text(63), values: text(LIMITS.valueCharacters) }))
      .max(200)
      .default([])
      .describe("Values in MATLAB's notation, or `index`, or `file` with sweepsFiles."),
    table: text(LIMITS.descriptionBytes).default(""),
    repeats: count.min(1).max(1_000_000).default(1),
    indexedFiles: z
      .array(confinedPath)
      .max(5)
      .default([])
      .describe("Such as input.mat, for input1.mat, input2.mat and so on."),
    firstIndex: count.max(999_999_999).default(1),
    sweepsFiles: z.boolean().default(false).describe("Run the whole sweep for each numbered file."),
    seed: count.max(2 ** 32 - 1),
    pack: count.min(1).max(10_000).optional().describe("Calls for each job. Without it, one call is timed first."),
    needs,
    collate: confinedPath.optional(),
    isTrial: z.boolean().default(false).describe("Make only the first call."),
    origin: z
      .object({
        folder: localPath,
        root: localPath,
        extras: z.array(localPath).max(LIMITS.filesPerJob),
        only: z.boolean(),
        table: localPath.optional(),
        sent: text(100),
      })
      .optional()
      .describe("Where the command line found the files, so that gleaner rerun can look for corrected ones."),
  })
  .meta({ id: "MatlabSettings" }) satisfies z.ZodType<MatlabSettings>;

const target = z
  .object({
    runtime: z.enum(MATLAB_RUNTIMES),
    release: z.string().optional(),
    system: z.string().optional(),
  })
  .meta({ id: "MatlabTarget" });
const ofRun = z.object({ run: serial });
const callCounts = z.record(z.enum(CALL_STATUSES), count).meta({ id: "CallCounts" });
const cell = z.union([z.number(), z.string()]);

export const matlab = {
  listMatlabOffers: {
    method: "GET",
    path: "/matlab/offers",
    summary: "The ways in which the pool can run MATLAB code for the caller, the best first",
    response: z.object({ offers: z.array(target.extend({ machines: count, licences: count.nullable() })) }),
  },
  startMatlabRun: {
    method: "POST",
    path: "/matlab/runs",
    storage: "quota",
    summary: "Call a MATLAB function many times",
    body: z.object({ settings, files: confinedFiles, key: submissionKey }),
    response: z.object({ run: z.int(), calls: count, warnings: z.array(z.string()) }),
  },
  listMatlabRuns: {
    method: "GET",
    path: "/matlab/runs",
    summary: "MATLAB runs, the latest first",
    query: z.object({
      batch: serial.optional().describe("Only those that this batch is a stage of."),
      before: serial.optional(),
      limit,
    }),
    response: z.object({
      runs: z.array(
        z.object({
          id: z.int(),
          name: z.string(),
          owner: z.string(),
          target,
          revision: count,
          state: z.enum(JOB_STATES),
          callCounts: callCounts.nullable().describe("As they were when its calls last came to an end."),
          submittedAt: z.string().nullable(),
          folder: z.string().nullable().describe("Where its user typed the command. Others get null."),
        }),
      ),
      next: z.int().nullable(),
    }),
  },
  reviseMatlabRun: {
    method: "POST",
    path: "/matlab/runs/{run}/revisions",
    storage: "quota",
    summary: "Run calls again. Settings or files that differ from the run's become its next revision",
    params: ofRun,
    body: z.object({
      base: count.optional().describe("The revision that was corrected. If the run has a later one, this is refused."),
      settings: settings.optional().describe("They must give the same number of calls, with the same seed."),
      files: confinedFiles.unwrap().optional().describe("All of them."),
      calls: z
        .union([z.enum(REVISION_SCOPES), z.array(count).max(1_000_000)])
        .default("failed")
        .describe("Which are to run, or their indices."),
      key: submissionKey,
    }),
    response: z.object({
      revision: count,
      changes: revisionChanges.nullable(),
      calls: count.describe("How many are to run."),
      warnings: z.array(z.string()),
    }),
  },
  getMatlabRun: {
    method: "GET",
    path: "/matlab/runs/{run}",
    summary: "A run and the batches of its stages",
    params: ofRun,
    response: z.object({
      id: z.int(),
      owner: z.string(),
      name: z.string(),
      calls: count,
      seed: count,
      target,
      batches: z.partialRecord(z.enum(MATLAB_STAGES), z.int()),
      rounds: z
        .array(
          z.object({
            batch: z.int().nullable().describe("Null while the round waits for the compiler."),
            cause: z.enum(ROUND_CAUSES),
            revision: count,
            calls: count,
            indices: z.array(count).describe("The first five, except in the first round, which has every call."),
          }),
        )
        .describe("The batches of its calls, in order."),
      revisions: z
        .array(z.object({ revision: count, at: z.string(), by: z.string(), changes: revisionChanges }))
        .describe("Those after the first."),
      collated: z.int().nullable().describe("The last batch that collated with success, if there is a later one."),
      collates: z.boolean(),
      whyNotCollated: z
        .string()
        .nullable()
        .describe("Why the collate function has not run, once the calls have ended."),
      fault: z.string().nullable().describe("Why its next stage could not be queued."),
      trial: z
        .object({ callSeconds: z.number(), peakMemoryMiB: count.nullable(), memoryMiB: count, pack: count })
        .nullable()
        .describe("What its trial took, and what to ask for."),
    }),
  },
  copyMatlabRun: {
    method: "POST",
    path: "/matlab/runs/{run}/copy",
    storage: "quota",
    summary: "All that is needed to start it again. Its files count as the caller's uploads",
    params: ofRun,
    response: z.object({ settings, files }),
  },
  getMatlabResults: {
    method: "GET",
    path: "/matlab/runs/{run}/results",
    summary: "The table, for up to 20,000 calls. Its last three columns are the status, the error and the revision",
    params: ofRun,
    query: z.object({
      status: z.enum(CALL_STATUSES).optional().describe("Only the rows of such calls."),
      index: serial.optional().describe("Only this call's row."),
    }),
    response: z.object({
      columns: z.array(z.object({ name: z.string(), isOutput: z.boolean() })),
      rows: z.array(z.array(cell)),
      withoutColumn: z
        .array(z.object({ name: z.string(), reason: z.string(), index: count }))
        .describe("Outputs that are only in results.mat, each with the first call that has it. The first 1,000."),
      succeeded: count,
      counts: callCounts,
      revisions: z.array(z.object({ revision: count, calls: count })).describe("How many results each has given."),
      failures: z
        .array(
          z.object({
            status: z.enum(CALL_STATUSES),
            error: z.string(),
            count,
            indices: z.array(count).describe("The first 20."),
            shared: z.string().nullable().describe("Such as `all have dose = 0`."),
            job: z.string().describe("That of the first call."),
          }),
        )
        .describe("Failed, held and cancelled calls by their error. The 50 commonest."),
      errors: z.array(z.object({ index: count, error: z.string() })).describe("The first 20."),
      identical: count.describe("Repeats that gave the very same outputs, if all did."),
      figures: z
        .array(z.object({ batch: z.int(), output: z.int(), path: z.string(), sizeBytes: count }))
        .describe("The first 48 pictures among the calls' files."),
    }),
  },
  listMatlabFiles: {
    method: "GET",
    path: "/matlab/runs/{run}/files",
    summary: "The files that calls wrote, without those that a later round has replaced",
    params: ofRun,
    query: z.object({
      batch: serial.optional().describe("Of one round. Without it, the first."),
      after: serial.optional(),
    }),
    response: z.object({ files: z.array(z.object({ output: z.int(), path: z.string() })), next: z.int().nullable() }),
  },
  downloadMatlabTable: {
    method: "GET",
    path: "/matlab/runs/{run}/results.csv",
    summary: "A row for every call, in the order of their indices",
    params: ofRun,
    response: "bytes",
  },
  downloadMatlabFile: {
    method: "GET",
    path: "/matlab/runs/{run}/results.mat",
    summary: "Every input and output, as the structure array `results`",
    params: ofRun,
    response: "bytes",
  },
} as const satisfies Record<string, Operation>;
