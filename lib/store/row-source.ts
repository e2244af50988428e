// Rows on their way into one SQL statement.

import { Prisma, type PrismaClient } from "./generated/client";

/** PostgreSQL's names for the types of columns, by `Table.column`. */
export type ColumnTypes = Map<string, string>;

/** From this many rows, an array for each column saves more in reading than its parameter costs in planning. */
const MANY_ROWS = 20;

export async function readColumnTypes(prisma: PrismaClient): Promise<ColumnTypes> {
  const columns = await prisma.$queryRaw<{ name: string; type: string }[]>`
    SELECT relname || '.' || attname AS name, typname::text AS type FROM pg_attribute
    JOIN pg_class ON pg_class.oid = attrelid JOIN pg_type ON pg_type.oid = atttypid
    WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND attnum > 0`;
  return new Map(columns.map(({ name, type }) => [name, type]));
}

/** A query that gives these rows' columns in the order of `names`, if `fence` has a row. */
export function selectRows(table: string, names: string[], rows: object[], types: ColumnTypes): Prisma.Sql {
  const list = names.map((name) => `"${name}"`).join(", ");
  if (rows.length < MANY_ROWS)
    return Prisma.sql`${Prisma.raw(`SELECT ${list} FROM fence, jsonb_populate_recordset(NULL::"${table}",`)} ${jsonOf(rows)}::text::jsonb)`;
  const columns = names.map((name) => {
    const type = types.get(`${table}.${name}`) ?? "text";
    const array = `{${rows.map((row) => elementOf((row as Record<string, unknown>)[name], type)).join()}}`;
    return type === "timestamptz"
      ? { value: `to_timestamp("${name}" / 1000)`, array: Prisma.sql`${array}::text::float8[]` }
      : { value: `"${name}"`, array: Prisma.sql`${array}::text::${Prisma.raw(type)}[]` };
  });
  const [values, arrays] = [columns.map(({ value }) => value).join(", "), columns.map(({ array }) => array)];
  return Prisma.sql`SELECT ${Prisma.raw(values)} FROM fence, unnest(${Prisma.join(arrays)}) AS given(${Prisma.raw(list)})`;
}

// PostgreSQL refuses a NUL and half a character, which cutting text can leave. One would fail the whole commit.

/** JSON writes both as escapes. A replacer function would be several times slower. */
const jsonOf = (value: unknown): string =>
  JSON.stringify(value).replace(/\\(?:\\|u0000|ud[89a-f]..)/g, (escape) => (escape.length === 2 ? escape : "\ufffd"));

function elementOf(value: unknown, type: string): string | number {
  if (value === null || value === undefined) return "NULL";
  if (type !== "jsonb" && typeof value !== "string") return Number(value);
  const text = type === "jsonb" ? jsonOf(value) : (value as string).replace(/[\0\p{Surrogate}]/gu, "\ufffd");
  return `"${text.replace(/["\\]/g, "\\$&")}"`;
}
