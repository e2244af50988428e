import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { freePorts } from "./free-ports";
import { findProgram } from "./programs.mjs";

const NODES = ["node1", "node2"];

const configuration = (folder: string, [controller, ...ports]: number[]): string => `ClusterName=test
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

export interface SlurmCluster {
  env: { SLURM_CONF: string };
  /** To be started in this order, each once the one before has said that it is ready. */
  daemons: { command: string[]; ready: RegExp }[];
  /** A command, and what it prints once the nodes have joined. */
  whenIdle: [command: string[], printed: string];
}

/** A Slurm on loopback, with the partition `main`: two nodes, each with 4 cores, 16 GB and the feature `fast`. */
export async function initSlurm(folder: string): Promise<SlurmCluster> {
  const env = { SLURM_CONF: join(folder, "slurm.conf") };
  for (const name of ["state", "spool"]) mkdirSync(join(folder, name), { recursive: true });
  writeFileSync(env.SLURM_CONF, configuration(folder, await freePorts(1 + NODES.length)));
  writeFileSync(join(folder, "munge.key"), randomBytes(128), { mode: 0o600 });
  const daemon = (ready: RegExp, name: string, ...args: string[]): SlurmCluster["daemons"][number] => ({
    command: [findProgram(name) ?? name, ...args],
    ready,
  });
  const files = ["key", "pid", "seed"].map((name) => `--${name}-file=${folder}/munge.${name}`);
  return {
    env,
    daemons: [
      daemon(
        /Created \d+ work thread/,
        "munged",
        "--foreground",
        "--force",
        `--socket=${folder}/munge.socket`,
        ...files,
      ),
      daemon(/Running as primary controller/, "slurmctld", "-D", "-c"),
      ...NODES.map((name) => daemon(/slurmd started/, "slurmd", "-D", "-N", name)),
    ],
    whenIdle: [["sinfo", "--noheader", "--format=%D %t"], `${NODES.length} idle\n`],
  };
}
