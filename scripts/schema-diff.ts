import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils";
import * as bindings from "@prisma/schema-engine-wasm/schema_engine_bg";
import { PrismaPGlite } from "pglite-prisma-adapter";
import { migrate, readMigrations } from "@/lib/store/migrate";

type Engine = typeof import("@prisma/schema-engine-wasm").SchemaEngine;

/** Prisma's schema engine as WebAssembly, since the native one is a download that a firewall may stop. */
function loadEngine(): Engine {
  const folder = dirname(createRequire(import.meta.url).resolve("@prisma/schema-engine-wasm"));
  const module = new WebAssembly.Module(readFileSync(join(folder, "schema_engine_bg.wasm")));
  const { exports } = new WebAssembly.Instance(module, {
    "./schema_engine_bg.js": bindings as unknown as WebAssembly.ModuleImports,
  });
  const glue = bindings as unknown as { __wbg_set_wasm: (exports: unknown) => void; SchemaEngine: Engine };
  glue.__wbg_set_wasm(exports);
  (exports.__wbindgen_start as () => void)();
  return glue.SchemaEngine;
}

let engine: Engine | undefined;

/** The SQL that would take a database with these migrations to this schema. Empty if they agree. */
export async function schemaDiff(schema: string, migrations: string): Promise<string> {
  const database = await PGlite.create();
  await migrate(database, readMigrations(migrations));
  const files = [{ path: "schema.prisma", content: schema }];
  const adapter = bindMigrationAwareSqlAdapterFactory(new PrismaPGlite(database));
  const session = await (engine ??= loadEngine()).new({ datamodels: [["schema.prisma", schema]] }, () => {}, adapter);
  const { exitCode, stdout } = await session.diff({
    from: { tag: "schemaDatasource", files, configDir: "." },
    to: { tag: "schemaDatamodel", files },
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] },
  });
  await database.close();
  return exitCode === 0 ? "" : (stdout ?? "");
}
