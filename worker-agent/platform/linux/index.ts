import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { tagOf } from "../tag";
import { Workspace } from "../../attempt/workspace";
import { NamedPipes } from "../named-pipes";
import type { Confinement, Platform, PlatformOptions } from "../platform";
import { attemptsFolderIn, folderInUse, isRefusalToStart, pathFor, withoutIsolation } from "../posix";
import { processLimitFor } from "../process-limit";
import { programOnPath } from "../programs";
import { refuseMountsAndRoot, type Setup } from "../setup";
import { endLeftovers, openAttemptsFolder, takeAccount } from "./account";
import { Cgroups } from "./cgroups";
import { openSnapshots } from "./criu";
import { KeptSandboxes } from "./kept";
import { TEMP } from "./places";
import { confineWithoutSandbox } from "./unsandboxed-job";
import { Watchdog } from "./watchdog";
import { linuxImages } from "./images";
import { Launchers } from "./launchers";
import { tryLock } from "./lock";
import { type NetworkLease, openNetworks } from "./network";
import { confineOn } from "./network/confine";
import { linuxPower } from "./power";
import { readIfThere } from "./processes";
import { releaseIn } from "./release";
import { Sandbox } from "./sandbox";
import { LinuxSensors } from "./sensors";
import { unpackersCpuSeconds } from "./unpacking/sandbox";
import { unpackTarInSandbox } from "./unpacking/tar";
import { linuxUserAccounts } from "./user-accounts";

interface IsolationMethod extends Pick<
  Platform,
  | "isolation"
  | "attemptsFolder"
  | "summary"
  | "tempAsSeen"
  | "canMount"
  | "mountSourcesFolder"
  | "canChangeRoot"
  | "layering"
  | "images"
  | "unpackTar"
  | "userAccounts"
> {
  confine(workspace: Workspace, setup: Setup, network: NetworkLease): Promise<Confinement>;
  endLeftovers?: (workspace: Workspace) => Promise<void>;
  /** Of the jobs that have ended, where it is not counted as the agent's own. */
  endedCpuSeconds?: () => number;
  close(): void;
}

export async function openLinux(options: PlatformOptions): Promise<Platform> {
  const tag = tagOf(options.folder);
  const unlock = await tryLock(`folder/${tag}`);
  if (!unlock) throw folderInUse(options.folder);
  const cgroups = Cgroups.open(tag);
  await cgroups?.clear();
  const method = await strongestIsolation(options, tag, cgroups);
  const bubblewrap = method.isolation === "sandbox" ? programOnPath("bwrap") : undefined;
  const networks = await openNetworks(options.network ?? { choice: "private", allowedPorts: [] }, bubblewrap);
  const otherCpuSeconds = (): number =>
    (method.endedCpuSeconds?.() ?? 0) + networks.helperCpuSeconds() + unpackersCpuSeconds();
  const sensors = new LinuxSensors("/", process.env, otherCpuSeconds);
  const confine: Platform["confine"] = async (workspace, setup) =>
    confineOn(await networks.lease(workspace, setup), (network) => method.confine(workspace, setup, network));
  return {
    ...method,
    network: networks.facts,
    confine,
    snapshots: await openSnapshots(options.folder, { confine, canChangeRoot: method.canChangeRoot }),
    opSys: "LINUX",
    release: releaseIn(readIfThere("/etc/os-release")),
    power: linuxPower,
    hasShells: true,
    readsWindowsScripts: false,
    isRefusalToStart,
    close() {
      sensors.close();
      method.close();
      networks.close();
      unlock();
    },
    path: pathFor(options),
    sensors,
    endLeftovers: async (workspace) => method.endLeftovers?.(workspace),
  };
}

async function strongestIsolation(options: PlatformOptions, tag: string, cgroups?: Cgroups): Promise<IsolationMethod> {
  const asRoot = process.getuid?.() === 0;
  const pipes = new NamedPipes(options.folder);
  const sandbox = Sandbox.open(options, asRoot, pipes);
  if (sandbox instanceof Sandbox) {
    const launchers = new Launchers(cgroups);
    // Without root, a job's uid would own the folder that is a kept sandbox's root.
    const kept = asRoot && cgroups ? new KeptSandboxes(options.folder, cgroups, pipes) : undefined;
    return {
      isolation: "sandbox",
      tempAsSeen: TEMP,
      attemptsFolder: await attemptsFolderIn(options.folder),
      summary: () => `Each job runs in a sandbox${asRoot ? ", under a uid of its own" : ""}.`,
      canMount: true,
      mountSourcesFolder: join(options.folder, "mounted"),
      canChangeRoot: sandbox.canChangeRoot,
      layering: () => sandbox.layering(),
      images: sandbox.canChangeRoot ? linuxImages(options) : undefined,
      unpackTar: unpackTarInSandbox,
      userAccounts: asRoot ? linuxUserAccounts : undefined,
      confine: (workspace, setup, network) => sandbox.confine(workspace, setup, { launchers, kept }, network),
      endedCpuSeconds: () => launchers.endedCpuSeconds + (kept?.endedCpuSeconds ?? 0),
      close() {
        launchers.close();
        kept?.close();
      },
    };
  }
  const watchdog = new Watchdog();
  const hasAccounts = asRoot && existsSync("/usr/bin/setpriv");
  const unsandboxed: Pick<IsolationMethod, "canMount" | "canChangeRoot" | "confine" | "close"> = {
    canMount: false,
    canChangeRoot: false,
    async confine(workspace, setup, network) {
      refuseMountsAndRoot(setup, "it has no sandbox");
      return confineWithoutSandbox({
        workspace,
        setup,
        mostProcesses: processLimitFor(options, setup.limits),
        path: pathFor(options),
        pipes,
        watchdog,
        enteringNetwork: network.enter,
        cgroup: cgroups?.named(basename(workspace.folder)),
        account: hasAccounts ? await takeAccount(workspace) : undefined,
      });
    },
    close: () => watchdog.close(),
  };
  if (hasAccounts) {
    return {
      isolation: "account",
      attemptsFolder: await openAttemptsFolder(tag),
      summary: () => `Each job runs under a uid of its own, but not in a sandbox: ${sandbox}.`,
      ...unsandboxed,
      endLeftovers,
    };
  }
  return {
    isolation: "none",
    attemptsFolder: await attemptsFolderIn(options.folder),
    summary: (enrolledBy) => `${withoutIsolation(enrolledBy)} The cause: ${sandbox}.`,
    ...unsandboxed,
  };
}
