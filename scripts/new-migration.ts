// Writes the migration that the schema needs: npm run migration -- add_quotas

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { schemaDiff } from "./schema-diff";

const MIGRATIONS = "prisma/migrations";
const name = process.argv[2] ?? "";
if (!/^[a-z0-9_]+$/.test(name)) throw new Error("Give the migration a name, such as add_quotas.");

const sql = await schemaDiff(readFileSync("prisma/schema.prisma", "utf8"), MIGRATIONS);
if (sql === "") {
  console.log("The migrations already give this schema.");
} else {
  const number = readdirSync(MIGRATIONS).filter((entry) => /^\d/.test(entry)).length + 1;
  const folder = `${MIGRATIONS}/${String(number).padStart(4, "0")}_${name}`;
  mkdirSync(folder);
  writeFileSync(`${folder}/migration.sql`, sql);
  console.log(`Wrote ${folder}/migration.sql`);
}
