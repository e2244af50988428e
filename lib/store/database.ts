import type { PrismaClient } from "./generated/client";

export type Location = { folder: string } | { url: string };

export interface Database {
  prisma: PrismaClient;
  /** Whatever this database does not do for itself. */
  upkeep(): Promise<void>;
  close(): Promise<void>;
}
