// Statements that are planned once. Prisma plans each afresh, which takes longer than running a small commit does.

import type { PGlite } from "@electric-sql/pglite";
import type pg from "pg";

/** Gives the rows. */
export type Prepared = (statement: string, values: string[]) => Promise<unknown[]>;

/** A commit's statement differs by the tables that it writes. The usual ones come early, and each costs the database memory. */
const MOST_PREPARED = 200;

class Names {
  private readonly byStatement = new Map<string, string>();

  find(statement: string): string | undefined {
    return this.byStatement.get(statement);
  }

  /** Nothing, once there are too many. */
  add(statement: string): string | undefined {
    const { size } = this.byStatement;
    return size < MOST_PREPARED ? this.byStatement.set(statement, `prepared_${size}`).get(statement) : undefined;
  }
}

export function preparedOnServer(connections: pg.Pool): Prepared {
  const names = new Names();
  return async (text, values) =>
    (await connections.query<object>({ name: names.find(text) ?? names.add(text), text, values })).rows;
}

/** PGlite's own calls cannot name a statement. */
export function preparedOnEmbedded(pglite: PGlite): Prepared {
  const names = new Names();
  return async (statement, values) => {
    const known = names.find(statement);
    const name = known ?? names.add(statement);
    if (name === undefined) return (await pglite.query(statement, values)).rows;
    if (!known) await pglite.exec(`PREPARE ${name} AS ${statement}`);
    const [result] = await pglite.exec(`EXECUTE ${name}(${values.map(literalOf).join()})`);
    return result?.rows ?? [];
  };
}

/** `pg.escapeLiteral` goes letter by letter. In a standard string only the quote is special. */
const literalOf = (text: string): string => `'${text.replaceAll("'", "''")}'`;
