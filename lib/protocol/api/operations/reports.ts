import * as z from "zod";
import { ADMIN_STATES, HISTORY_SPANS, MACHINE_STATUSES, POLICY_PRESETS, USAGE_KEYS } from "@/lib/model";
import { count, text } from "../../common";
import * as schemas from "../schemas";
import { limit, type Operation, serial } from "./parts";

const byStatus = z.record(z.enum(MACHINE_STATUSES), z.number());

const period = z.object({
  by: z.enum(USAGE_KEYS).default("user"),
  from: z.iso.date().describe("The first day, in UTC."),
  to: z.iso.date().describe("The last day."),
  user: text(200).optional().describe("Only this user's. Anyone but an admin gets only their own."),
});

export const days = period.pick({ from: true, to: true });

const reportTerms = days.extend({
  cloudPrice: z.coerce
    .number<number>("expected a number such as 0.04")
    .positive("expected a price above 0")
    .max(1_000_000)
    .optional()
    .describe("What a cloud would charge for a core-hour, in the currency of the rooms' prices."),
});
const work = z.object({
  users: count.describe("Those who had a job running."),
  jobs: count.describe("Those that ran to their end in the period."),
  failedJobs: count.describe("Those of them that failed."),
  coreHours: z.number(),
  lostCoreHours: z.number(),
  cloudCost: z.number().nullable().describe("Of the core-hours that were not lost. Null without a cloud price."),
});
const electricity = z
  .object({
    kWh: z.number(),
    cost: z.number().nullable().describe("Null if no room had a price."),
    carbonKg: z.number().nullable().describe("Null if no room had a figure for carbon."),
  })
  .meta({ id: "Electricity" });

const auditFilter = z.object({
  target: text(300).optional().describe("Such as `machine pc-12`."),
  admin: text(200).optional(),
});

export const reports = {
  getOverview: {
    method: "GET",
    path: "/overview",
    summary: "Every room, with the status of each of its machines",
    response: z.object({
      rooms: z.array(
        z.object({
          name: z.string(),
          preset: z.enum(POLICY_PRESETS),
          isSimulated: z.boolean(),
          machines: z.array(
            z.object({
              name: z.string(),
              status: z.enum(MACHINE_STATUSES),
              cores: count,
              coresInUse: count,
              admin: z.enum(ADMIN_STATES).optional().describe("Only if an admin has taken it out of use."),
              adminReason: z.string().nullable().optional(),
            }),
          ),
        }),
      ),
      totals: z
        .object({ cores: count, coresInUse: count, jobsRunning: count, jobsQueued: count })
        .describe("Of the rooms and the sites together, at the same moment."),
    }),
  },
  listConcerns: {
    method: "GET",
    path: "/concerns",
    summary: "What needs an admin's attention",
    adminOnly: true,
    response: z.object({
      concerns: z.array(
        z.object({ cause: z.string(), action: z.string(), machines: z.array(z.string()), batch: z.int().nullable() }),
      ),
    }),
  },
  listSamples: {
    method: "GET",
    path: "/samples",
    summary: "The pool over time, oldest first",
    adminOnly: true,
    query: z.object({ span: z.enum(HISTORY_SPANS).default("hour") }),
    response: z.object({
      stepSeconds: count,
      samples: z.array(
        z.object({
          at: schemas.time,
          cores: byStatus.describe("Means over the step."),
          coresByUser: z.array(z.object({ user: z.string(), cores: z.number() })),
          queued: z.number(),
          starts: count,
          evictions: count,
          waitSeconds: z.number().describe("Summed over the starts."),
        }),
      ),
    }),
  },
  getUsage: {
    method: "GET",
    path: "/usage",
    summary: "Core-hours over a period",
    query: period,
    response: z.object({
      rows: z.array(
        z.object({
          key: z.string(),
          attempts: count,
          evictions: count,
          coreHours: z.number(),
          lostCoreHours: z.number(),
        }),
      ),
    }),
  },
  downloadUsage: { method: "GET", path: "/usage.csv", summary: "The same as CSV", query: period, response: "bytes" },
  getReport: {
    method: "GET",
    path: "/report",
    summary: "The pool's work, energy and cost over a period",
    adminOnly: true,
    query: reportTerms,
    response: z.object({
      groups: z.array(work.extend({ group: z.string().describe("Empty for users who were in none.") })),
      total: work,
      energy: z.object({
        jobs: electricity,
        waiting: electricity.describe("Of PCs that were idle or asleep."),
        total: electricity,
        saved: electricity.describe("By sleep, compared with leaving the same PCs on."),
      }),
      method: z.array(z.string()).describe("How the figures were reckoned, in plain sentences."),
    }),
  },
  downloadReport: {
    method: "GET",
    path: "/report.csv",
    summary: "Its figures as CSV",
    adminOnly: true,
    query: reportTerms,
    response: "bytes",
  },
  listAudits: {
    method: "GET",
    path: "/audit",
    summary: "What admins have done, the latest first",
    adminOnly: true,
    query: auditFilter.extend({ before: serial.optional(), limit }),
    response: z.object({
      entries: z.array(
        z.object({
          id: z.int(),
          at: schemas.time,
          admin: z.string(),
          action: z.string().describe("An operation's id."),
          target: z.string().nullable(),
          detail: z.string().describe("The request's other fields as JSON, with long lists cut short."),
          sentence: z.string().describe("Who did what, in words."),
          settings: z.array(z.string()).describe("A sentence for each setting that was given."),
        }),
      ),
      next: z.int().nullable().describe("The value of `before` for the next page."),
    }),
  },
  downloadAudits: {
    method: "GET",
    path: "/audit.csv",
    summary: "All of them as CSV",
    adminOnly: true,
    query: auditFilter,
    response: "bytes",
  },
} as const satisfies Record<string, Operation>;
