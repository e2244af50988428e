import * as z from "zod";
import { LIMITS, RUN_TIME_BASES } from "@/lib/model";
import { count, periods, roomName, text } from "../../common";
import * as schemas from "../schemas";
import { ofBatch, type Operation, whole } from "./parts";
import { roomChange } from "./pool";

const ofRoom = z.object({ room: roomName });
const location = text(200)
  .nullable()
  .default(null)
  .describe("Only the classes there, if the timetable is of several rooms.");

const timetable = z
  .object({
    etag: schemas.etag,
    weekly: periods.describe(
      "Classes of every week, in minutes past midnight in the room's time zone. Day 0 is Sunday.",
    ),
    dated: z.array(z.object({ from: schemas.time, to: schemas.time })).describe("Classes from a calendar."),
    openingHours: periods.nullable().describe("Null if the room is always open."),
    rebootMinute: count.max(1_439).nullable().describe("When its PCs restart every day."),
    feed: z
      .object({ url: z.string(), location, fault: z.string().nullable().describe("Why the last reading failed.") })
      .nullable(),
  })
  .meta({ id: "Timetable" });

const finishTime = z
  .object({
    range: z
      .object({ earliest: schemas.time, likely: schemas.time, latest: schemas.time })
      .nullable()
      .describe("Meant to hold four times in five. Held jobs are left out."),
    obstacle: z.string().nullable().describe("Why there is no range."),
    runSeconds: z.number().nullable().describe("What one job is taken to need."),
    basis: z.enum(RUN_TIME_BASES).nullable(),
  })
  .meta({ id: "FinishTime" });

const outcome = z
  .object({
    jobs: count,
    unfinishedJobs: count,
    evictions: count,
    usefulCoreHours: z.number(),
    wastedCoreHours: z.number(),
    kWh: z.number(),
    meanTurnaroundSeconds: z.number(),
  })
  .meta({ id: "PolicyOutcome" });

export const placement = {
  getTimetable: {
    method: "GET",
    path: "/rooms/{room}/timetable",
    summary: "A room's classes, opening hours and reboots",
    adminOnly: true,
    params: ofRoom,
    response: timetable,
  },
  setTimetable: {
    method: "PATCH",
    path: "/rooms/{room}/timetable",
    storage: "records",
    summary: "Change the parts that are given",
    adminOnly: true,
    params: ofRoom,
    body: timetable
      .pick({ weekly: true, openingHours: true, rebootMinute: true })
      .partial()
      .extend({
        etag: schemas.expectedEtag,
        source: z
          .union([
            z.object({ text: text(LIMITS.descriptionBytes), location }),
            z.object({ url: text(2_000), location }),
          ])
          .nullable()
          .optional()
          .describe(
            "An iCalendar or CSV file, or the address of one that is read every hour. It replaces the dated classes, and the weekly ones if it has any. Null drops the dated ones, and the feed.",
          ),
      }),
    response: timetable.extend({ notices: z.array(z.string()) }),
  },
  getOutlook: {
    method: "GET",
    path: "/rooms/{room}/outlook",
    summary:
      "For each of the next 168 hours, the chance that an idle PC of the room is then left alone for a given time",
    adminOnly: true,
    params: ofRoom,
    query: z.object({ minutes: whole(1, 10_080).default(60) }),
    response: z.object({
      watchedHours: z.number().describe("The PC-hours that it rests on, of which older ones count for less."),
      hours: z.array(
        z.object({
          at: schemas.time,
          day: count,
          hour: count,
          chance: z.number(),
          arrivalsPerHour: z.number(),
          hasClass: z.boolean(),
          isClosed: z.boolean(),
        }),
      ),
    }),
  },
  comparePolicy: {
    method: "POST",
    path: "/rooms/{room}/compare",
    summary: "Simulate the pool's last days under today's policies, and with a change to one room",
    adminOnly: true,
    changesNothing: true,
    params: ofRoom,
    query: z.object({ lastDays: whole(1, 28).default(7) }),
    body: roomChange,
    response: z.object({
      from: schemas.time.describe("Later than was asked for, if there were too many jobs."),
      today: outcome,
      changed: outcome,
    }),
  },
  getFinishTime: {
    method: "GET",
    path: "/batches/{batch}/finish-time",
    summary: "When a batch will finish",
    params: ofBatch,
    response: finishTime,
  },
  tryFinishTime: {
    method: "POST",
    path: "/batches/finish-time",
    storage: "records",
    summary: "When a batch would finish, if it were submitted now",
    body: z.object({
      template: schemas.template,
      jobs: count
        .min(1)
        .max(LIMITS.jobsPerBatch)
        .optional()
        .describe("So many jobs like its first, in place of its own."),
    }),
    response: finishTime,
  },
} as const satisfies Record<string, Operation>;
