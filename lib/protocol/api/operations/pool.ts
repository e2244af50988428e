import * as z from "zod";
import { ADMIN_STATES, MACHINE_STATUSES } from "@/lib/model";
import {
  count,
  energyTerms,
  hash,
  machineName,
  parallelTerms,
  sharedFolders,
  policy,
  room,
  roomName,
  text,
  userName,
} from "../../common";
import { INSTALLERS } from "../../installers";
import { selftestOutcome } from "../../selftest";
import * as schemas from "../schemas";
import { closure } from "./closures";
import { flag, nothing, type Operation } from "./parts";

const roomInFull = room
  .extend({
    closures: z.array(closure).describe("Those that are not over, in order."),
    energy: energyTerms.describe("Those of its figures for energy that have been set."),
    etag: schemas.etag,
  })
  .meta({ id: "Room" });
const rulesInFull = schemas.rules.extend({ etag: schemas.etag }).meta({ id: "PoolRules" });

export const roomChange = policy
  .partial()
  .extend({
    timeZone: text(100).optional(),
    parallel: parallelTerms.optional(),
    energy: energyTerms.optional(),
    sharedFolders: sharedFolders.optional(),
  })
  .describe("Choosing a preset drops the options and expressions that were set before.");

export const pool = {
  listMachines: {
    method: "GET",
    path: "/machines",
    summary: "The pool's machines",
    query: z.object({ adTexts: flag.default(false) }),
    response: z.object({ machines: z.array(schemas.machine) }),
  },
  getMachine: {
    method: "GET",
    path: "/machines/{machine}",
    summary: "A machine, why it is or is not working, and its latest attempts",
    adminOnly: true,
    params: z.object({ machine: machineName }),
    query: z.object({ history: flag.default(true).describe("False leaves its attempts out, which is quicker.") }),
    response: schemas.machine.extend({
      etag: schemas.etag,
      status: z.enum(MACHINE_STATUSES),
      adTexts: schemas.adTexts,
      why: schemas.explanation.omit({ gathering: true }),
      selftest: selftestOutcome
        .extend({ at: schemas.time })
        .nullable()
        .describe("Its agent's latest, once that has connected to this portal."),
      history: z.array(schemas.attempt.extend({ job: z.string() })),
    }),
  },
  revokeMachine: {
    method: "POST",
    path: "/machines/{machine}/revoke",
    storage: "records",
    summary: "End a machine's credential",
    adminOnly: true,
    params: z.object({ machine: machineName }),
    response: nothing,
  },
  setMachine: {
    method: "PATCH",
    path: "/machines/{machine}",
    storage: "records",
    summary: "Drain, disable or enable a machine, or move it to another room",
    adminOnly: true,
    params: z.object({ machine: machineName }),
    body: z.object({
      admin: z.enum(ADMIN_STATES).optional(),
      reason: text(500).optional(),
      room: roomName.optional(),
      etag: schemas.expectedEtag,
    }),
    response: nothing,
  },
  wakeMachine: {
    method: "POST",
    path: "/machines/{machine}/wake",
    storage: "records",
    summary: "Wake a machine that is asleep or off",
    adminOnly: true,
    params: z.object({ machine: machineName }),
    response: z.object({ by: z.string().describe("The machine that sends the packet.") }),
  },
  listRooms: {
    method: "GET",
    path: "/rooms",
    summary: "The rooms and their policies",
    response: z.object({ rooms: z.array(roomInFull) }),
  },
  setRoom: {
    method: "PUT",
    path: "/rooms/{room}",
    storage: "records",
    summary: "Create a room, or change the fields that are given",
    adminOnly: true,
    params: z.object({ room: roomName }),
    body: roomChange.extend({ etag: schemas.expectedEtagOrNew }).describe(roomChange.description ?? ""),
    response: roomInFull.extend({ notices: z.array(z.string()).describe("Such as of users who have no account.") }),
  },
  removeRoom: {
    method: "DELETE",
    path: "/rooms/{room}",
    storage: "relief",
    summary: "Remove a room that has no machines",
    adminOnly: true,
    params: z.object({ room: roomName }),
    response: nothing,
  },
  tryPolicy: {
    method: "POST",
    path: "/rooms/{room}/try",
    summary: "What a room's machines would do now after a change, without making it",
    adminOnly: true,
    changesNothing: true,
    params: z.object({ room: roomName }),
    body: roomChange,
    response: z.object({
      machines: z.array(
        z.object({
          name: z.string(),
          starts: z
            .enum(["yes", "some", "no", "unknown"])
            .describe("`some` if it depends on the job, and `unknown` if it is not connected."),
          isFull: z.boolean().describe("Jobs have all the cores that they may have, so another must wait."),
          reason: z.string().nullable(),
        }),
      ),
    }),
  },
  updateRoom: {
    method: "POST",
    path: "/rooms/{room}/update",
    storage: "records",
    summary: "Have a room's agents replace themselves, each once it is idle",
    adminOnly: true,
    params: z.object({ room: roomName }),
    body: z.object({
      bundle: hash.optional().describe("A file that the caller has uploaded, in place of the portal's own agent."),
    }),
    response: z.object({ bundle: hash, machines: count.describe("How many have yet to run it.") }),
  },
  createEnrolment: {
    method: "POST",
    path: "/rooms/{room}/enrolments",
    storage: "records",
    summary: "Make a token with which agents join a room",
    adminOnly: true,
    params: z.object({ room: roomName }),
    body: z.object({
      uses: z.int().min(1).max(100_000).default(1),
      validHours: z.number().positive().max(8_784).default(168),
    }),
    response: z.object({ token: z.string(), expiresAt: z.iso.datetime() }),
  },

  listInstallers: {
    method: "GET",
    path: "/installers",
    summary: "Which of the agent's installers have been built",
    adminOnly: true,
    response: z.object({ installers: z.array(z.enum(INSTALLERS)) }),
  },

  listEnrolments: {
    method: "GET",
    path: "/enrolments",
    summary: "The enrolment tokens that can still add a machine, or bring one back",
    adminOnly: true,
    response: z.object({
      enrolments: z.array(
        z.object({
          id: z.string(),
          room: z.string(),
          createdBy: z.string(),
          usesLeft: count,
          machines: count.describe("How many machines come back with it after a wipe."),
          expiresAt: schemas.time,
        }),
      ),
    }),
  },
  endEnrolment: {
    method: "DELETE",
    path: "/enrolments/{enrolment}",
    storage: "relief",
    summary: "End an enrolment token",
    adminOnly: true,
    params: z.object({ enrolment: text(100) }),
    response: nothing,
  },
  getTotals: {
    method: "GET",
    path: "/totals",
    summary: "How many jobs the whole pool has in its open batches",
    response: z.object({ counts: schemas.batch.shape.counts }),
  },
  getRules: { method: "GET", path: "/rules", summary: "What is set for the whole pool", response: rulesInFull },
  setRules: {
    method: "PATCH",
    path: "/rules",
    storage: "relief",
    summary: "Change the rules that are given",
    adminOnly: true,
    body: schemas.rules.partial().extend({ etag: schemas.expectedEtag }),
    response: rulesInFull.extend({
      notices: z.array(z.string()).describe("What the change takes away, and how to undo that."),
    }),
  },
  listShares: {
    method: "GET",
    path: "/shares",
    summary: "The caller's use and limits, or everyone's for an admin",
    response: z.object({ shares: z.array(schemas.share) }),
  },
  setShare: {
    method: "PATCH",
    path: "/shares/{user}",
    storage: "records",
    summary: "Change a user's factor, group or limits",
    adminOnly: true,
    params: z.object({ user: userName }),
    body: schemas.shareTerms.partial().extend({ etag: schemas.expectedEtagOrNew }),
    response: schemas.share,
  },
} as const satisfies Record<string, Operation>;
