import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { schemaDiff } from "./schema-diff";

const schema = readFileSync("prisma/schema.prisma", "utf8");

test("the migrations give exactly the schema", async () => {
  expect(await schemaDiff(schema, "prisma/migrations")).toBe("");
});

test("a column without a migration is noticed", async () => {
  const changed = schema.replace("model Room {", "model Room {\n  floor Int?");
  expect(await schemaDiff(changed, "prisma/migrations")).toContain('ADD COLUMN     "floor"');
});
