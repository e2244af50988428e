import { createHash, randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** What PGlite and pg have in common. */
export interface Sql {
  query(statement: string, parameters?: unknown[]): Promise<{ rows: unknown[] }>;
  /** Several statements at once. */
  exec(script: string): Promise<unknown>;
}

interface Applied {
  migration_name: string;
  checksum: string;
}

/** Prisma's own table, so that its tools can read the database too. */
const LEDGER = `CREATE TABLE IF NOT EXISTS "_prisma_migrations" (
  id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, finished_at timestamptz, migration_name varchar(255) NOT NULL,
  logs text, rolled_back_at timestamptz, started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count integer NOT NULL DEFAULT 0)`;
const ENTRY = `INSERT INTO "_prisma_migrations" (id, checksum, migration_name, finished_at, applied_steps_count) VALUES ($1, $2, $3, now(), 1)`;

/** Applies each new migration in a transaction of its own. Prisma's command for this needs a native engine. */
export async function migrate(sql: Sql, folder: string): Promise<void> {
  const migrations = readMigrations(folder);
  await sql.exec(LEDGER);
  const { rows } = await sql.query(
    `SELECT migration_name, checksum FROM "_prisma_migrations" WHERE rolled_back_at IS NULL`,
  );
  for (const { migration_name: name, checksum } of rows as Applied[]) {
    if (!migrations.has(name))
      throw new Error(`The database was written by a newer Gleaner (it has migration ${name}). Upgrade this one.`);
    if (migrations.get(name)?.checksum !== checksum)
      throw new Error(`Migration ${name} is not the one that was applied to this database.`);
    migrations.delete(name);
  }
  for (const [name, { script, checksum }] of migrations) {
    await sql.exec(`BEGIN; ${script}`);
    await sql.query(ENTRY, [randomUUID(), checksum, name]);
    await sql.exec("COMMIT");
  }
}

function readMigrations(folder: string): Map<string, { script: string; checksum: string }> {
  const names = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name);
  return new Map(
    names.sort().map((name) => {
      const script = readFileSync(join(folder, name, "migration.sql"), "utf8");
      return [name, { script, checksum: createHash("sha256").update(script).digest("hex") }];
    }),
  );
}
