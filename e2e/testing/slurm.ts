import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findProgram } from "../../scripts/programs.mjs";
import { range, scratchFolder, writeFiles } from "./folders";
import { Running, succeed } from "./running";

/** For a site whose jobs run on this machine. Whatever its room says, no pilot can put the machine to sleep. */
export const nodeSetupIn = (folder) => [
  `export PATH='${dirname(process.execPath)}':"$PATH" TMPDIR='${folder}' GLEANER_SLEEP_COMMAND=/bin/false`,
];

export async function freePorts(count) {
  const servers = range(count).map(() => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** Waits for something of the servers', and shows what they said if one ends or it never comes. */
export async function until(isReady, servers) {
  for (const end = Date.now() + 90_000; !(await isReady()); await sleep(100))
    if (Date.now() > end || servers.some((server) => server.hasEnded))
      throw new Error(`A server is not as it should be:\n${servers.map((each) => each.stdout + each.stderr).join("")}`);
}

const NODES = ["node1", "node2"];

const configuration = (folder, [controller, ...ports]) => `ClusterName=test
SlurmctldHost=${hostname().split(".")[0]}(127.0.0.1)
SlurmctldPort=${controller}
SlurmUser=root
AuthInfo=socket=${folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=${folder}/state
SlurmdSpoolDir=${folder}/spool/%n
SlurmctldPidFile=${folder}/slurmctld.pid
SlurmdPidFile=${folder}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=10
${NODES.map((name, at) => `NodeName=${name} NodeHostname=${name} NodeAddr=127.0.0.1 Port=${ports[at]} CPUs=4 RealMemory=16384 Features=fast`).join("\n")}
PartitionName=main Nodes=ALL Default=YES MaxTime=1-0 State=UP
`;

/** A Slurm of the test's own, with the partition `main`: two nodes, each with 4 cores, 16 GB and the feature `fast`. */
export async function startSlurm() {
  const folder = writeFiles(scratchFolder(), { "state/": "", "spool/": "", "home/": "", "tmp/": "" });
  const env = { SLURM_CONF: join(folder, "slurm.conf") };
  writeFileSync(env.SLURM_CONF, configuration(folder, await freePorts(1 + NODES.length)));
  writeFileSync(join(folder, "munge.key"), randomBytes(128), { mode: 0o600 });
  const servers = [];
  const start = (name, ...args) => servers.push(new Running([findProgram(name), ...args], { env, cwd: folder }));
  const run = (words) => succeed(words, { env });
  const shutDown = async () => {
    for (const server of servers.toReversed()) await server.kill();
    rmSync(folder, { recursive: true, force: true });
  };

  try {
    const files = ["key", "pid", "seed"].map((name) => `--${name}-file=${folder}/munge.${name}`);
    start("munged", "--foreground", "--force", `--socket=${folder}/munge.socket`, ...files);
    await until(() => existsSync(join(folder, "munge.socket")), servers);
    start("slurmctld", "-D", "-c");
    await servers.at(-1).says(/Running as primary controller/);
    for (const name of NODES) start("slurmd", "-D", "-N", name);
    await until(async () => (await run(["sinfo", "--noheader", "--format=%D %t"])) === "2 idle\n", servers);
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
