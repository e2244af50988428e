import { commandTooLong } from "../../errors";
import type { Pipes } from "../named-pipes";
import { NotRestored } from "../snapshots";
import { reasonIn } from "./criu/commands";
import { PipedExitReport, reportingExit } from "./exit-status";
import type { Launchers, Streams } from "./launchers";
import type { NetworkLease } from "./network";
import { pollUntil, uidOfLiving } from "./processes";
import type { SandboxRun } from "./sandbox-run";

/** What a shell gives for a command that it has found and cannot start. */
const CANNOT_START = 126;

export interface NewSandbox {
  /** The start of a command that runs in the sandbox, and has bubblewrap report on descriptor 3. */
  entering: string[];
  network: NetworkLease;
  program: string[];
  /** Gives a command that restores the job's processes, in place of `program`. */
  restoring?: (rlimit: number | undefined) => string[];
  streams: Omit<Streams, "report">;
  pipes: Pipes;
}

export function runInNewSandbox(
  launchers: Launchers,
  { entering, network, program, restoring, streams, pipes }: NewSandbox,
): SandboxRun {
  const exitReport = new PipedExitReport(pipes.take());
  const launcher = launchers.take(network.reusedNamespace);
  const firstPid = (): number => Number(/"child-pid": *(\d+)/.exec(launcher.report)?.[1]);
  const hasExited = (): boolean => launcher.report.includes('"exit-code"');
  return {
    cgroup: launcher.cgroup,
    outerPid: launcher.pid,
    lastingPids: () => [launcher.pid],
    firstPid,
    programPid: () => exitReport.read().pid,
    hasExited,
    async run(rlimit, wasKilled) {
      const starting = restoring?.(rlimit) ?? reportingExit(program, rlimit);
      const line = [...(launcher.namespace ? [] : network.enter), ...entering, ...starting];
      const exit = await launcher.run(line, { ...streams, report: exitReport.pipe });
      // The first process ends last, a moment after bubblewrap itself.
      await pollUntil(() => uidOfLiving(firstPid()) === undefined);
      const report = exitReport.read();
      if (wasKilled()) return exit;
      if (hasExited() && report.pid) return report.exitFor(exit);
      launcher.kill();
      if (restoring && hasExited()) throw new NotRestored(reasonIn(report.text));
      if ("code" in exit && exit.code === CANNOT_START) throw commandTooLong();
      throw new Error(`The sandbox could not be set up, or was killed from outside${complaintIn(report.text)}`);
    },
    kill: () => launcher.kill(),
    finish(isSpoilt) {
      exitReport.close();
      pipes.giveBack(exitReport.pipe);
      if (isSpoilt) launcher.kill();
      return launchers.giveBack(launcher);
    },
  };
}

function complaintIn(report: string): string {
  const said = /^(?:bwrap|setpriv|nsenter): (.*)/m.exec(report)?.[1];
  return said ? ` (${said})` : "";
}
