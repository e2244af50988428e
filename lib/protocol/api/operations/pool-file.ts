import * as z from "zod";
import { LIMITS } from "@/lib/model";
import { text } from "../../common";
import type { Operation } from "./parts";

const poolFile = z.object({
  text: text(LIMITS.poolFileBytes).describe("YAML, as the export gives it."),
  file: text(500).default("pool.yaml").describe("Its name, for messages."),
});

const outcome = z
  .object({
    changes: z.array(
      z.object({
        action: z.enum(["add", "change", "remove"]),
        kind: z.enum(["rules", "group", "share", "room", "site"]),
        name: z.string().nullable(),
        details: z.array(z.string()).describe("The settings that differ."),
        consequences: z.array(z.string()).describe("What depends on it."),
      }),
    ),
    obstacles: z.array(z.string()).describe("While there are any, the file cannot be applied."),
    losses: z.array(z.string()).describe("What applying an earlier file would not bring back."),
    notices: z.array(z.string()),
  })
  .meta({ id: "PoolFileOutcome" });

export const poolFiles = {
  exportPoolFile: {
    method: "GET",
    path: "/pool.yaml",
    summary: "The pool's rules, groups, shares, rooms and sites as one file, without secrets",
    adminOnly: true,
    response: "bytes",
  },
  comparePoolFile: {
    method: "POST",
    path: "/pool/compare",
    summary: "What applying such a file would change",
    adminOnly: true,
    changesNothing: true,
    body: poolFile,
    response: outcome,
  },
  applyPoolFile: {
    method: "POST",
    path: "/pool/apply",
    storage: "records",
    summary: "Make the pool match such a file, wholly or not at all",
    adminOnly: true,
    body: poolFile.extend({
      acceptsLosses: z.boolean().default(false).describe("Without it, a file that has losses is refused."),
    }),
    response: outcome,
  },
} as const satisfies Record<string, Operation>;
