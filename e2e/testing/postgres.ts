import { execFileSync } from "node:child_process";
import { chownSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import pg from "pg";
import { findProgram } from "../../scripts/programs.mjs";
import { scratchFolder } from "./folders";
import { Running, succeed } from "./running";

/** A PostgreSQL server of the test's own, on a socket in its folder. */
export async function startPostgres() {
  const folder = scratchFolder();
  const idOf = (flag) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  // It refuses to run as root.
  const user = process.getuid() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : {};
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const [initdb, data] = [findProgram("initdb"), join(folder, "data")];
  await succeed([initdb, "-D", data, "-U", "gleaner", "-A", "trust", "-E", "UTF8", "--no-sync"], {
    ...user,
    cwd: folder,
  });
  const settings = ["-D", data, "-k", folder, "-c", "listen_addresses=", "-c", "TimeZone=Asia/Tokyo"];
  const server = new Running([join(dirname(initdb), "postgres"), ...settings], { ...user, cwd: folder });
  await server.says(/ready to accept connections/);

  const urlOf = (name) => `postgresql://gleaner@localhost/${name}?host=${folder}`;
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
