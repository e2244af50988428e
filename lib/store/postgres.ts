import { PrismaPg } from "@prisma/adapter-pg";
import pg from "pg";
import type { Database } from "./database";
import { PrismaClient } from "./generated/client";
import { sendHeartbeat, passFence, sqlOf, takeLead, tlsFor, whileAlone } from "./leadership";
import { migrate, type Migration } from "./migrate";
import { preparedOnServer } from "./prepared";
import { beginEpoch, type FilesFound, inspect, type EpochRow } from "./epoch";

export async function openPostgres(url: string, migrations: Migration[], files?: FilesFound): Promise<Database> {
  const leader = await takeLead(url);
  const epochRow = await takeOver(leader, migrations, files).catch(async (error: unknown) => {
    await leader.end();
    throw error;
  });
  const connections = fencedPool(url, epochRow.epoch);
  // Prisma would look in `public`, but the tables are made wherever the role's search path begins.
  const { rows } = await leader.query<{ schema: string }>("SELECT current_schema() AS schema");
  const prisma = new PrismaClient({ adapter: new PrismaPg(connections, { ...rows[0], disposeExternalPool: true }) });
  await prisma.$connect();
  let beating: Promise<void> | undefined;
  return {
    prisma,
    prepared: preparedOnServer(connections),
    epochRow,
    async session() {
      const client = await connections.connect();
      return { ...sqlOf(client), end: () => Promise.resolve(client.release(true)) };
    },
    heartbeat: () => (beating ??= sendHeartbeat(leader).finally(() => (beating = undefined))),
    upkeep: () => Promise.resolve(),
    discardLog: () => Promise.resolve(),
    async close() {
      await prisma.$disconnect();
      await beating;
      await leader.end();
    },
  };
}

async function takeOver(leader: pg.Client, migrations: Migration[], files?: FilesFound): Promise<EpochRow> {
  const sql = sqlOf(leader);
  const pending = await inspect(sql, migrations, files);
  return whileAlone(leader, async () => {
    await migrate(sql, pending);
    return beginEpoch(sql);
  });
}

/** Whatever reads or writes the database must get its connection here. */
function fencedPool(connectionString: string, epoch: number): pg.Pool {
  const pool = new pg.Pool({
    connectionString,
    ...tlsFor(connectionString),
    verify(client, done) {
      client.on("error", () => {}); // The query that was using it fails too.
      // The adapter writes and reads times as if the session were in UTC. Options in the URL would replace any given here.
      // The planner overrates the reports' queries, and would spend a second compiling one that runs in milliseconds.
      client
        .query("SET TIME ZONE 'UTC'; SET jit = off")
        .then(() => passFence(client, epoch))
        .then(() => done(), done);
    },
  });
  return pool.on("error", () => {});
}
