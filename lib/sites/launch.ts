// How a pilot's script finds what it was granted, and starts one agent on each node, in each batch system.
// Another node runs the same script from the job's folder, so the token is in no command and no environment.

import type { PilotShape } from "@/lib/model";
import { SCRIPT_FILE } from "./script";

const ON_NODE = `/bin/sh "$pilot_folder/${SCRIPT_FILE}" --node "$pilot_deadline"`;

const indented = (lines: string): string => lines.replace(/^/gm, "  ");

/**
 * Without a count of cores for each task, a step has all that the job has on each node. srun answers SIGTERM by killing
 * its tasks outright, so it is Slurm that is asked to pass the signal on.
 */
export function inSlurm({ nodes, coresPerNode }: PilotShape): string {
  if (nodes === 1) return `pilot_agent "\${SLURM_CPUS_ON_NODE:-${coresPerNode}}"`;
  return `unset SLURM_CPUS_PER_TASK SRUN_CPUS_PER_TASK SLURM_TRES_PER_TASK
pilot_stop() { scancel --signal=TERM "$SLURM_JOB_ID" 2>/dev/null; }
pilot_start srun --nodes=${nodes} --ntasks=${nodes} --ntasks-per-node=1 --cpu-bind=none --mpi=none --export=ALL \\
  --wait=0 --kill-on-bad-exit=0 ${ON_NODE}
pilot_wait`;
}

/**
 * For a file that lists the job's hosts, its own first. `cores` is an awk expression for a host's cores, from the `sum`
 * of the `weight` of its lines. `remote` starts a command on `$pilot_host`, whose first line is number `$pilot_line`.
 */
function byHostFile(shape: PilotShape, file: string, weight: string, cores: string, remote: string): string {
  return `pilot_hosts=$(awk 'NF { if (!($1 in sums)) { hosts[++count] = $1; first[$1] = NR - 1 } sums[$1] += ${weight} }
  END { for (at = 1; at <= count; at++) { sum = sums[hosts[at]]; print hosts[at], first[hosts[at]], int(${cores}) } }
' "\${${file}:-/dev/null}")
set -- \${pilot_hosts:-here 0 ${shape.coresPerNode}}
if [ $# = 3 ]; then
  pilot_agent "$3"
  exit
fi
pilot_start ${ON_NODE} "$3"
while shift 3 && [ $# -gt 0 ]; do
  pilot_host=$1 pilot_line=$2
  pilot_start ${remote} ${ON_NODE} "$3"
done
pilot_wait`;
}

/** pbsdsh gives its tasks next to no environment. */
const PBSDSH = `pbsdsh -n "$pilot_line" -- /usr/bin/env "PATH=$PATH" "HOME=$HOME" "TMPDIR=$TMPDIR"`;

/** Its node file has a line for each core. */
export const inTorque = (shape: PilotShape): string => byHostFile(shape, "PBS_NODEFILE", "1", "sum", PBSDSH);

/** Its node file has a line for each of a chunk's `mpiprocs`. */
export const inPbsPro = (shape: PilotShape, linesPerChunk = shape.workersPerNode): string =>
  byHostFile(shape, "PBS_NODEFILE", "1", `sum * ${shape.coresPerNode / linesPerChunk}`, PBSDSH);

/** Its host file has a line for each queue on each host, with the slots. */
export const inGridEngine = (shape: PilotShape): string =>
  byHostFile(shape, "PE_HOSTFILE", "$2", "sum", `qrsh -inherit -nostdin -noshell -v PATH "$pilot_host"`);

/** HTCondor itself starts the script in each slot. */
export const inHtcondor = ({ coresPerNode }: PilotShape): string =>
  `pilot_cores=$(awk '$1 == "Cpus" { print int($3) }' "\${_CONDOR_MACHINE_AD:-/dev/null}")
pilot_agent "\${pilot_cores:-${coresPerNode}}"`;

/** ARC asks PBS Pro, which alone sets NCPUS, for one line a chunk. */
export function underArc(shape: PilotShape): string {
  const otherwise =
    shape.nodes === 1
      ? inHtcondor(shape)
      : `pilot_fail "a pilot on several nodes needs Slurm, PBS or Grid Engine behind ARC."`;
  return `if [ -n "$SLURM_JOB_ID" ]; then
${indented(inSlurm(shape))}
elif [ -n "$PBS_NODEFILE" ] && [ -n "$NCPUS" ]; then
${indented(inPbsPro(shape, 1))}
elif [ -n "$PBS_NODEFILE" ]; then
${indented(inTorque(shape))}
elif [ -n "$PE_HOSTFILE" ]; then
${indented(inGridEngine(shape))}
else
${indented(otherwise)}
fi`;
}
