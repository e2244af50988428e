import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { initSlurm } from "../../scripts/slurm";
import { scratchFolder, writeFiles } from "./folders";
import { Running, succeed } from "./running";

export { freePorts } from "../../scripts/free-ports";

/** For a site whose jobs run on this machine. Whatever its room says, no pilot can put the machine to sleep. */
export const nodeSetupIn = (folder) => [
  `export PATH='${dirname(process.execPath)}':"$PATH" TMPDIR='${folder}' GLEANER_SLEEP_COMMAND=/bin/false`,
];

/** Waits for something of the servers', and shows what they said if one ends or it never comes. */
export async function until(isReady, servers) {
  for (const end = Date.now() + 90_000; !(await isReady()); await sleep(100))
    if (Date.now() > end || servers.some((server) => server.hasEnded))
      throw new Error(`A server is not as it should be:\n${servers.map((each) => each.stdout + each.stderr).join("")}`);
}

/** A Slurm of the test's own. */
export async function startSlurm() {
  const folder = writeFiles(scratchFolder(), { "home/": "", "tmp/": "" });
  const { env, daemons, whenIdle } = await initSlurm(folder);
  const servers = [];
  const run = (words) => succeed(words, { env });
  const shutDown = async () => {
    for (const server of servers.toReversed()) await server.kill();
    rmSync(folder, { recursive: true, force: true });
  };

  try {
    for (const { command, ready } of daemons) {
      servers.push(new Running(command, { env, cwd: folder }));
      await servers.at(-1).says(ready);
    }
    await until(async () => (await run(whenIdle[0])) === whenIdle[1], servers);
  } catch (error) {
    await shutDown();
    throw error;
  }

  return {
    home: join(folder, "home"),
    loginSetup: [`export SLURM_CONF='${env.SLURM_CONF}' HOME='${folder}/home'`],
    nodeSetup: nodeSetupIn(join(folder, "tmp")),
    run,
    async stop() {
      // A job's processes would outlive the daemons.
      await run(["scancel", "--partition=main"]);
      await until(async () => (await run(["squeue", "--noheader"])) === "", servers).finally(shutDown);
    },
  };
}
