import { rmSync } from "node:fs";
import pg from "pg";
import { initPostgres, POSTGRES_READY } from "../../scripts/postgres";
import { scratchFolder } from "./folders";
import { Running } from "./running";

/** A PostgreSQL server of the test's own, on a socket in its folder. */
export async function startPostgres() {
  const folder = scratchFolder();
  const { command, options, urlOf } = initPostgres(folder);
  const server = new Running([...command, "-c", "TimeZone=Asia/Tokyo"], options);
  await server.says(POSTGRES_READY);

  let databases = 0;
  return {
    async newDatabase() {
      const name = `pool${++databases}`;
      await query(urlOf("postgres"), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    async stop() {
      await server.kill("SIGINT");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export async function query(url, statement) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(statement).finally(() => client.end());
}
