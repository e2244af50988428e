// The rows of a backup. Nothing here names a table, so a new one is backed up without being listed.

import type { Session } from "./database";
import { type Applied, appliedMigrations, type Sql } from "./migrate";
import { STORED_HASHES } from "./references";

export interface DumpHead {
  migrations: Applied[];
  /** The last value that each has given out. */
  sequences: Record<string, number>;
  tables: string[];
}

export const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`;

export async function tablesIn(sql: Sql): Promise<string[]> {
  const { rows } = await sql.query(`SELECT tablename::text AS name FROM pg_tables
    WHERE schemaname = current_schema() AND tablename <> '_prisma_migrations' ORDER BY 1`);
  return (rows as { name: string }[]).map(({ name }) => name);
}

const copyOf = (table: string): string => `pg_temp.${quote(`copy of ${table}`)}`;
const HASHES = "stored hashes";
const [PAGE_BYTES, PIECE_PAGES] = [8_192, 64];

/**
 * A copy of every table as it was at one moment. The embedded database has one connection, so a transaction that
 * stayed open while the backup is sent would stop the pool. Copying takes a small part of that time.
 */
export class Dump {
  private constructor(
    private readonly session: Session,
    readonly head: DumpHead,
  ) {}

  static async take(session: Session): Promise<Dump> {
    try {
      const tables = await tablesIn(session);
      // Without BEGIN, so that a failure cannot leave the shared connection in a transaction. A script is one anyway.
      await session.exec(
        [
          "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
          ...tables.map((table) => `CREATE TABLE ${copyOf(table)} AS TABLE ${quote(table)}`),
          `CREATE TABLE ${copyOf(HASHES)} AS SELECT DISTINCT hash FROM (${STORED_HASHES}) stored`,
        ].join(";"),
      );
      const { rows } =
        await session.query(`SELECT coalesce(jsonb_object_agg(sequencename, last_value), '{}') AS sequences
        FROM pg_sequences WHERE schemaname = current_schema() AND last_value IS NOT NULL`);
      const [{ sequences }] = rows as [Pick<DumpHead, "sequences">];
      return new Dump(session, { migrations: await appliedMigrations(session), sequences, tables });
    } catch (error) {
      await session.end();
      throw error;
    }
  }

  /** The rows in some of a table's pages, each a line of JSON. Undefined past its end. */
  async rows(table: string, piece: number): Promise<string | undefined> {
    return (await this.read(table, piece, "to_jsonb(copy.*)::text"))?.map((line) => `${line}\n`).join("");
  }

  /** Of the files that the rows refer to. */
  hashes(piece: number): Promise<string[] | undefined> {
    return this.read(HASHES, piece, "hash");
  }

  end(): Promise<void> {
    return this.session.end();
  }

  /** A large value lies outside its row's page, so a table that has many is read fewer pages at a time. */
  private async read(table: string, piece: number, column: string): Promise<string[] | undefined> {
    const { rows: sizes } = await this.session.query(
      `SELECT pg_relation_size(oid)::float8 AS own, coalesce(pg_relation_size(reltoastrelid), 0)::float8 AS outside
       FROM pg_class WHERE oid = $1::regclass`,
      [copyOf(table)],
    );
    const [{ own, outside }] = sizes as [{ own: number; outside: number }];
    const pages = Math.ceil((PIECE_PAGES * own) / (own + outside));
    if (own === 0 || piece * pages * PAGE_BYTES >= own) return undefined;
    const { rows } = await this.session.query(`SELECT ${column} AS line FROM ${copyOf(table)} copy
      WHERE ctid >= '(${piece * pages},0)' AND ctid < '(${(piece + 1) * pages},0)'`);
    return (rows as { line: string }[]).map(({ line }) => line);
  }
}
