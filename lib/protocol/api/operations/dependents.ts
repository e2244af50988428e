import * as z from "zod";
import { text } from "../../common";
import type { Operation } from "./parts";

export const dependents = {
  getDependents: {
    method: "GET",
    path: "/dependents",
    summary: "What depends on something, to be read before removing or disabling it",
    adminOnly: true,
    query: z.object({
      kind: z.enum(["room", "site", "group", "licence", "user", "history", "uploads"]),
      name: text(200).describe(
        "For `history` and `uploads`, the number of days for which finished batches or unused uploads would be kept.",
      ),
    }),
    response: z.object({
      obstacle: z.string().nullable().describe("Why it cannot be removed now."),
      effects: z.array(z.string()).describe("A sentence for each thing that would be lost, or would stop working."),
    }),
  },
} as const satisfies Record<string, Operation>;
