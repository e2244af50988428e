import * as z from "zod";
import { ENERGY_FIGURES, ENERGY_KEYS } from "@/lib/model";
import { count } from "../../common";
import type { Operation } from "./parts";
import { days } from "./reports";

const period = days.extend({ by: z.enum(ENERGY_KEYS).default("room") });
const figures = z.record(z.enum(ENERGY_FIGURES), z.number());
const hours = z.number();

export const energy = {
  getEnergy: {
    method: "GET",
    path: "/energy",
    summary: "Estimated energy over a period. Anyone but an admin gets only that of their own jobs",
    query: period,
    response: z.object({
      rows: z
        .array(z.object({ key: z.string().describe("Empty for time without a job."), energy: figures }))
        .describe("The largest 10,000."),
      total: figures.describe("Savings are compared with leaving the same PCs on all the time."),
    }),
  },
  downloadEnergy: {
    method: "GET",
    path: "/energy.csv",
    summary: "All the rows as CSV",
    query: period,
    response: "bytes",
  },
  getWorkload: {
    method: "GET",
    path: "/workload",
    summary: "The sizes, run times and waits of the finished jobs that were submitted in a period",
    adminOnly: true,
    query: days,
    response: z.object({
      jobs: count,
      isPartial: z.boolean().describe("Only the first 200,000 are counted."),
      coreHours: hours,
      bySize: z.array(
        z.object({
          label: z.string(),
          jobs: count,
          coreHours: hours,
          meanWaitSeconds: z.number().nullable(),
          backfilledCoreHours: hours.nullable(),
        }),
      ),
      serialByWalltime: z.array(
        z.object({ label: z.string(), jobs: count, coreHours: hours, fastNetworkCoreHours: hours.nullable() }),
      ),
      backfilledCoreHours: hours.nullable(),
      fastNetwork: z.object({ coreHours: hours, serialCoreHours: hours }).nullable(),
    }),
  },
  downloadHistory: {
    method: "GET",
    path: "/history.swf",
    summary: "All those jobs in the Standard Workload Format",
    adminOnly: true,
    query: days,
    response: "bytes",
  },
} as const satisfies Record<string, Operation>;
