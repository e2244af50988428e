import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Workspace } from "../../../attempt/workspace";
import type { Command, Confinement, JobProcess, PlatformOptions } from "../../platform";
import { variablesFor, wordsOf } from "../../posix";
import { processLimitFor } from "../../process-limit";
import type { Mount, Setup } from "../../setup";
import { keepingTo } from "../affinity";
import { orderMounts } from "../mounts";
import type { NetworkLease } from "../network";
import { TEMP, WORK } from "../places";
import { type SandboxRun, type Started, stdinOf } from "../sandbox-run";
import type { KeptSandboxes, Likeness } from ".";

/** What kept sandboxes have in common with new ones. */
export interface SandboxMaking {
  options: PlatformOptions;
  path: string[];
  /** Where every sandbox shows something of the machine. */
  shownPlaces: string[];
  bubblewrap: string[];
  /** Its arguments for the machine's folders and these mounts. */
  showing(mounts: Mount[]): string[];
  joining(firstPid: number, uid: number): string[];
  watch(run: SandboxRun, started: Started): JobProcess;
}

const JOBS_OWN_PLACE = new RegExp(`^(${WORK}|${TEMP}|/dev)(/|$)`);

/** Gives `undefined` for a job that must have a new sandbox. */
export async function confineInKept(
  kept: KeptSandboxes,
  making: SandboxMaking,
  workspace: Workspace,
  setup: Setup,
  network: NetworkLease,
): Promise<Pick<Confinement, "start" | "close"> | undefined> {
  if (!fitsKeptSandbox(setup, network, making)) return undefined;
  const mostProcesses = processLimitFor(making.options, setup.limits);
  const like = likenessOf(setup, network, mostProcesses);
  const sandbox = await kept.take(like, () => ({
    entering: [...keepingTo(setup.limits.mostCores), ...network.enter],
    bubblewrap: making.bubblewrap,
    mounts: making.showing(orderMounts(setup.mounts, WORK)),
    mostProcesses,
  }));
  if (!sandbox) return undefined;
  const giveBack = (): void => kept.giveBack(sandbox, like);
  await sandbox.admit(workspace).catch((error: unknown) => {
    giveBack();
    throw error;
  });
  const start = (command: Command): JobProcess => {
    const variables = variablesFor(command, making.path, WORK, TEMP);
    const run = sandbox.runOf({ words: wordsOf(command, WORK), variables, stdin: stdinOf(command, WORK) }, command);
    return making.watch(run, {
      setup,
      network,
      gpus: { files: [], names: [] },
      outputs: sandbox.outputs,
      stdin: stdinOf(command, workspace.work),
      joining: (firstPid) => making.joining(firstPid, sandbox.parts.account.uid),
      hasOwnUid: true,
    });
  };
  return {
    start: (command) => sandbox.copyingOutput(workspace, () => start(command)),
    close: () =>
      Promise.resolve(workspace)
        .then((each) => sandbox.dismiss(each))
        .finally(giveBack),
  };
}

/** Nothing can be mounted in or over a job's own folders there, and its network must outlast it. */
function fitsKeptSandbox(setup: Setup, network: NetworkLease, { shownPlaces }: SandboxMaking): boolean {
  const { layers = [], mounts, root, jobFolder, account, gpus } = setup;
  if (layers.length + gpus.length > 0 || (root ?? jobFolder ?? account) !== undefined) return false;
  if (!network.reusedNamespace && network.enter.length + network.bubblewrap.length > 0) return false;
  const places = [...shownPlaces, ...mounts.map(({ target }) => resolve(WORK, target))];
  return !places.some((place) => JOBS_OWN_PLACE.test(place));
}

function likenessOf({ batch, mounts, limits }: Setup, network: NetworkLease, mostProcesses: number): Likeness {
  // The cache may have made a tree again under the same name.
  const sources = mounts.map((mount) => [mount, statSync(mount.source, { throwIfNoEntry: false })?.ino]);
  return { key: JSON.stringify([batch, sources, limits.mostCores, mostProcesses]), namespace: network.reusedNamespace };
}
