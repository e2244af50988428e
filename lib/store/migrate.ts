import { createHash, randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** What PGlite and pg have in common. */
export interface Sql {
  query(statement: string, parameters?: unknown[]): Promise<{ rows: unknown[] }>;
  /** Several statements at once. */
  exec(script: string): Promise<unknown>;
}

export interface Applied {
  name: string;
  checksum: string;
}

export interface Migration extends Applied {
  script: string;
}

/** Prisma's own table, so that its tools can read the database too. */
const LEDGER = `CREATE TABLE IF NOT EXISTS "_prisma_migrations" (
  id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, finished_at timestamptz, migration_name varchar(255) NOT NULL,
  logs text, rolled_back_at timestamptz, started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count integer NOT NULL DEFAULT 0)`;
const ENTRY = `INSERT INTO "_prisma_migrations" (id, checksum, migration_name, finished_at, applied_steps_count) VALUES ($1, $2, $3, now(), 1)`;

export function readMigrations(folder: string): Migration[] {
  const names = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name);
  return names.sort().map((name) => {
    const script = readFileSync(join(folder, name, "migration.sql"), "utf8");
    return { name, script, checksum: createHash("sha256").update(script).digest("hex") };
  });
}

export const hasTable = async (sql: Sql, name: string): Promise<boolean> =>
  (await sql.query("SELECT WHERE to_regclass($1) IS NOT NULL", [`"${name}"`])).rows.length > 0;

export async function appliedMigrations(sql: Sql): Promise<Applied[]> {
  if (!(await hasTable(sql, "_prisma_migrations"))) return [];
  const { rows } = await sql.query(
    `SELECT migration_name AS name, checksum FROM "_prisma_migrations" WHERE rolled_back_at IS NULL ORDER BY 1`,
  );
  return rows as Applied[];
}

/** Those that have not been applied. Refuses a database or a backup that has had any other. */
export function migrationsAfter(applied: Applied[], migrations: Migration[], what: string): Migration[] {
  for (const { name, checksum } of applied) {
    const known = migrations.find((each) => each.name === name);
    if (!known)
      throw new Error(`The ${what} was written by a newer Gleaner (it has migration ${name}). Upgrade this one.`);
    if (known.checksum !== checksum) throw new Error(`Migration ${name} is not the one that this ${what} has had.`);
  }
  return migrations.filter(({ name }) => !applied.some((each) => each.name === name));
}

export async function pendingMigrations(sql: Sql, migrations: Migration[]): Promise<Migration[]> {
  const applied = await appliedMigrations(sql);
  // Any program that uses Prisma has the same ledger, and the same variable.
  if (applied.length > 0 && !(await hasTable(sql, "Portal")))
    throw new Error("The database in DATABASE_URL belongs to another program. Give Gleaner one of its own.");
  return migrationsAfter(applied, migrations, "database");
}

/** In the caller's transaction. Prisma's command for this needs a native engine. */
export async function applyMigration(sql: Sql, { name, script, checksum }: Migration): Promise<void> {
  await sql.exec(`${LEDGER}; ${script}`);
  await sql.query(ENTRY, [randomUUID(), checksum, name]);
}

/** Each in a transaction of its own. */
export async function migrate(sql: Sql, pending: Migration[]): Promise<void> {
  for (const migration of pending) {
    await sql.exec("BEGIN");
    await applyMigration(sql, migration);
    await sql.exec("COMMIT");
  }
}
