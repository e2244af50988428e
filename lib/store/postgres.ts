import { PrismaPg } from "@prisma/adapter-pg";
import pg from "pg";
import { messageOf } from "@/lib/model";
import type { Database } from "./database";
import { PrismaClient } from "./generated/client";
import { migrate } from "./migrate";

/** Any fixed number would do. */
const PORTAL_LOCK = 0x676c6e72;

export async function openPostgres(connectionString: string, migrations: string): Promise<Database> {
  const holder = await takeLock(connectionString);
  await migrate(
    { query: (statement, parameters) => holder.query(statement, parameters), exec: (script) => holder.query(script) },
    migrations,
  ).catch(async (error: unknown) => {
    await holder.end();
    throw error;
  });
  // The adapter writes and reads times as if the session were in UTC.
  const prisma = new PrismaClient({ adapter: new PrismaPg({ connectionString, options: "-c TimeZone=UTC" }) });
  return {
    prisma,
    upkeep: () => Promise.resolve(),
    async close() {
      await prisma.$disconnect();
      await holder.end();
    },
  };
}

/** The lock only turns a second portal away politely. What fences a portal that has lost it is the epoch. */
async function takeLock(connectionString: string): Promise<pg.Client> {
  const client = new pg.Client({ connectionString, connectionTimeoutMillis: 10_000, keepAlive: true });
  client.on("error", () => {});
  await client.connect().catch((error: unknown) => {
    throw new Error(`Cannot reach the database in DATABASE_URL: ${messageOf(error) || "the connection was refused"}`);
  });
  try {
    // A short wait, as the server may not yet have noticed that the portal before this one is dead.
    await client.query(`SET lock_timeout = '3s'; SELECT pg_advisory_lock(${PORTAL_LOCK}); RESET lock_timeout`);
    return client;
  } catch (error) {
    await client.end();
    const timedOut = error instanceof pg.DatabaseError && error.code === "55P03";
    throw timedOut ? new Error("Another portal is already using the database in DATABASE_URL. Stop it first.") : error;
  }
}
