// Every route under /api/v1. The routes, the client and the OpenAPI document are all made from this table.

import * as z from "zod";
import { JOB_STATES, LIMITS, POLICY_PRESETS, ROLES } from "@/lib/model";
import { count, fileEntry, hash, machineName, room, roomName, sourcePath, text, userName } from "../common";
import * as schemas from "./schemas";

export interface Operation {
  method: "GET" | "POST" | "PUT" | "DELETE";
  path: string;
  summary: string;
  adminOnly?: true;
  params?: z.ZodObject;
  query?: z.ZodObject;
  /** JSON, or a stream of bytes. */
  body?: z.ZodType | "bytes";
  response: z.ZodType | "bytes";
}

const whole = (least: number, most: number) => z.coerce.number<number>().int().min(least).max(most);
const flag = z.union([z.boolean(), z.stringbool()]);
const serial = whole(0, 2 ** 31 - 1);
const jobId = z.string().regex(/^\d{1,9}\.\d{1,9}$/, "expected a job's id, such as 12.7");
const limit = whole(1, 1_000).default(100);
const states = z
  .string()
  .transform((list) => list.split(","))
  .pipe(z.array(z.enum(JOB_STATES)))
  .optional()
  .describe(`Any of ${JOB_STATES.join(", ")}, separated by commas.`);

const ofBatch = z.object({ batch: serial });
const ofJob = z.object({ job: jobId });
const changed = z.object({ changed: count.describe("How many jobs changed state.") });
const nothing = z.object({});

export const operations = {
  getMe: { method: "GET", path: "/me", summary: "Who the caller is", response: schemas.user },

  findMissingFiles: {
    method: "POST",
    path: "/files/missing",
    summary: "Which of these files the caller has yet to upload",
    body: z.object({ hashes: z.array(hash).max(LIMITS.filesPerBatch) }),
    response: z.object({ missing: z.array(hash) }),
  },
  uploadFile: {
    method: "POST",
    path: "/files",
    summary: "Upload a file for use in batches",
    query: z.object({ hash: hash.optional().describe("If given, other bytes are refused.") }),
    body: "bytes",
    response: z.object({ hash, sizeBytes: count }),
  },

  submitBatch: {
    method: "POST",
    path: "/batches",
    summary: "Submit a batch",
    body: z.object({
      template: schemas.template,
      files: z.array(fileEntry(sourcePath)).max(LIMITS.filesPerBatch).default([]),
      key: text(200)
        .min(1)
        .optional()
        .describe("For 24 hours, the same key gives the same batch and queues nothing more."),
    }),
    response: schemas.submitted,
  },
  listBatches: {
    method: "GET",
    path: "/batches",
    summary: "The caller's batches, or everyone's for an admin, newest first",
    query: z.object({ before: serial.optional(), states, limit }),
    response: z.object({
      batches: z.array(schemas.batch),
      next: z.int().nullable().describe("The value of `before` for the next page."),
    }),
  },
  getBatch: {
    method: "GET",
    path: "/batches/{batch}",
    summary: "A batch and its counts",
    params: ofBatch,
    query: z.object({
      afterRevision: serial.optional().describe("Waits up to 20 seconds for a later revision than this."),
    }),
    response: schemas.batch,
  },
  holdBatch: {
    method: "POST",
    path: "/batches/{batch}/hold",
    summary: "Hold a batch's open jobs",
    params: ofBatch,
    response: changed,
  },
  releaseBatch: {
    method: "POST",
    path: "/batches/{batch}/release",
    summary: "Release a batch's held jobs",
    params: ofBatch,
    response: changed,
  },
  cancelBatch: {
    method: "POST",
    path: "/batches/{batch}/cancel",
    summary: "Cancel a batch's open jobs",
    params: ofBatch,
    response: changed,
  },
  listOutputs: {
    method: "GET",
    path: "/batches/{batch}/outputs",
    summary: "A batch's outputs so far, in the order of their arrival",
    params: ofBatch,
    query: z.object({
      index: serial.optional(),
      after: whole(0, Number.MAX_SAFE_INTEGER).optional(),
      content: flag.default(false),
      limit,
    }),
    response: z.object({
      outputs: z.array(schemas.output),
      next: z.int().nullable().describe("The value of `after` for the next page."),
    }),
  },
  downloadOutput: {
    method: "GET",
    path: "/batches/{batch}/outputs/{output}",
    summary: "Download one output",
    params: ofBatch.extend({ output: whole(0, Number.MAX_SAFE_INTEGER) }),
    response: "bytes",
  },
  downloadArchive: {
    method: "GET",
    path: "/batches/{batch}/archive",
    summary: "Download the outputs so far as a zip, with a folder for each job",
    params: ofBatch,
    response: "bytes",
  },

  listJobs: {
    method: "GET",
    path: "/jobs",
    summary: "The caller's jobs, or everyone's for an admin, in the order of their ids",
    query: z.object({
      batch: serial.optional(),
      states,
      after: jobId.optional(),
      ads: flag.default(false),
      limit,
    }),
    response: z.object({
      jobs: z.array(schemas.job),
      next: z.string().nullable().describe("The value of `after` for the next page."),
    }),
  },
  getJob: {
    method: "GET",
    path: "/jobs/{job}",
    summary: "A job, with its ad and its attempts",
    params: ofJob,
    response: schemas.job.extend({ ad: schemas.ad, attempts: z.array(schemas.attempt) }),
  },
  holdJob: { method: "POST", path: "/jobs/{job}/hold", summary: "Hold a job", params: ofJob, response: changed },
  releaseJob: {
    method: "POST",
    path: "/jobs/{job}/release",
    summary: "Release a job",
    params: ofJob,
    response: changed,
  },
  cancelJob: { method: "POST", path: "/jobs/{job}/cancel", summary: "Cancel a job", params: ofJob, response: changed },

  listExamples: {
    method: "GET",
    path: "/examples",
    summary: "The examples that come with the portal",
    response: z.object({ examples: z.array(schemas.example) }),
  },
  runExample: {
    method: "POST",
    path: "/examples/{example}/run",
    summary: "Submit an example as the caller",
    params: z.object({ example: z.string() }),
    response: schemas.submitted,
  },

  listMachines: {
    method: "GET",
    path: "/machines",
    summary: "The pool's machines",
    response: z.object({ machines: z.array(schemas.machine) }),
  },
  revokeMachine: {
    method: "POST",
    path: "/machines/{machine}/revoke",
    summary: "End a machine's credential",
    adminOnly: true,
    params: z.object({ machine: machineName }),
    response: nothing,
  },
  listRooms: {
    method: "GET",
    path: "/rooms",
    summary: "The rooms and their policies",
    response: z.object({ rooms: z.array(room) }),
  },
  setRoom: {
    method: "PUT",
    path: "/rooms/{room}",
    summary: "Create a room, or change the fields that are given",
    adminOnly: true,
    params: z.object({ room: roomName }),
    body: z.object({
      preset: z.enum(POLICY_PRESETS).optional().describe("Choosing one drops the expressions that were set before."),
      start: text(10_000).optional(),
      preempt: text(10_000).optional(),
      timeZone: text(100).optional(),
    }),
    response: room,
  },
  createEnrolment: {
    method: "POST",
    path: "/rooms/{room}/enrolments",
    summary: "Make a token with which agents join a room",
    adminOnly: true,
    params: z.object({ room: roomName }),
    body: z.object({
      uses: z.int().min(1).max(100_000).default(1),
      validHours: z.number().positive().max(8_784).default(168),
    }),
    response: z.object({ token: z.string(), expiresAt: z.iso.datetime() }),
  },

  listTokens: {
    method: "GET",
    path: "/tokens",
    summary: "The caller's API tokens",
    response: z.object({ tokens: z.array(schemas.token) }),
  },
  createToken: {
    method: "POST",
    path: "/tokens",
    summary: "Make an API token, whose secret is shown only now",
    body: z.object({ label: text(100).trim().min(1) }),
    response: schemas.token.extend({ secret: z.string() }),
  },
  deleteToken: {
    method: "DELETE",
    path: "/tokens/{token}",
    summary: "End an API token",
    params: z.object({ token: serial }),
    response: nothing,
  },

  listUsers: {
    method: "GET",
    path: "/users",
    summary: "All accounts",
    adminOnly: true,
    response: z.object({ users: z.array(schemas.account) }),
  },
  createUser: {
    method: "POST",
    path: "/users",
    summary: "Make an account, and a one-time link that sets its password",
    adminOnly: true,
    body: z.object({ name: userName, role: z.enum(ROLES).default("user") }),
    response: schemas.link,
  },
  createPasswordLink: {
    method: "POST",
    path: "/users/{user}/link",
    summary: "Make a one-time link that sets a new password",
    adminOnly: true,
    params: z.object({ user: userName }),
    response: schemas.link,
  },
} as const satisfies Record<string, Operation>;

export type Operations = typeof operations;
export type OperationName = keyof Operations;

type Part<Name extends OperationName, Key extends string, Side extends "input" | "output"> =
  Operations[Name] extends Record<Key, infer Schema extends z.ZodType>
    ? Side extends "input"
      ? z.input<Schema>
      : z.output<Schema>
    : unknown;

/** Path parameters, query and JSON body in one object, as a caller gives them. */
export type RequestOf<Name extends OperationName> = Part<Name, "params", "input"> &
  Part<Name, "query", "input"> &
  Part<Name, "body", "input">;
/** The same after checking, with defaults filled in. */
export type InputOf<Name extends OperationName> = Part<Name, "params", "output"> &
  Part<Name, "query", "output"> &
  Part<Name, "body", "output">;
export type ReplyOf<Name extends OperationName> = Part<Name, "response", "output">;

export const API_ROOT = "/api/v1";
