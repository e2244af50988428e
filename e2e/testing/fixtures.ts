import { chownSync, copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, onTestFinished } from "vitest";
import { AGENT, TestPool } from "./pool";

/** With the failure itself, which a long log shows last. */
function reportIfFailed(pool, { task }) {
  if (pool && task.result?.state === "fail") task.result.errors?.push({ name: "Pool", message: pool.report() });
}

/** A pool for one test. */
export async function ownPool(options) {
  const pool = await TestPool.start(options);
  onTestFinished((context) => {
    reportIfFailed(pool, context);
    return pool.close();
  });
  return pool;
}

/** A pool for all the tests of a file. `prepare` gets it before the first. */
export function sharedPool(prepare, options) {
  let pool;
  beforeAll(async () => {
    pool = await TestPool.start(options);
    await prepare(pool);
  });
  afterEach((context) => reportIfFailed(pool, context));
  afterAll(() => pool?.close());
}

/** The files of a batch whose program is a Bash script. */
export const bashJob = (script, lines = "", queue = "queue") => ({
  "run.sh": `#!/bin/bash\n${script}\n`,
  "job.sub": `executable = run.sh\noutput = out.$(Process)\nerror = err.$(Process)\n${lines}\n${queue}\n`,
});

const NOBODY = 65_534;

/** An ordinary user cannot reach a checkout or a Node in root's home, so gets copies. */
export function asNobody(pool, name) {
  const home = join(pool.folder, "agents", name);
  mkdirSync(home, { recursive: true });
  chownSync(home, NOBODY, NOBODY);
  const command = [join(home, "node"), join(home, "agent.cjs")];
  AGENT.forEach((file, position) => copyFileSync(file, command[position]));
  return { command, uid: NOBODY, gid: NOBODY, cwd: home };
}
