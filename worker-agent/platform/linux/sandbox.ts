import { spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { Unrunnable } from "../../errors";
import { programOnPath } from "../programs";
import { Workspace } from "../../attempt/workspace";
import type { NamedPipes } from "../named-pipes";
import { type OutputPipes, withOutputPipes } from "../output-pipes";
import type { Confinement, Command, JobProcess, PlatformOptions } from "../platform";
import { bareCommandLine, pathFor } from "../posix";
import { processLimitFor } from "../process-limit";
import type { Layering, Mount, Setup } from "../setup";
import type { UserAccount } from "../user-accounts";
import { keepingTo } from "./affinity";
import { foldersToRestore, restoring } from "./criu/commands";
import { programsFolderIn } from "./criu/programs";
import { enteringFromOutside } from "./enter-sandbox";
import { devicesFor, withVisibleGpus } from "./gpu-devices";
import { imageFolders, jobsOwnFolders, ownFolders } from "./job-folders";
import type { KeptSandboxes } from "./kept";
import { confineInKept, type SandboxMaking } from "./kept/confine";
import type { Launchers } from "./launchers";
import { type MachineView, viewOf } from "./machine-view";
import { bindMounts, enteringImage, IMAGE_ROOT, orderMounts } from "./mounts";
import { asAgentsUserAgain, type NetworkLease } from "./network";
import { runInNewSandbox } from "./new-sandbox-run";
import { mountOverlay, refreshingOverlay, tryOverlay } from "./overlay";
import { TEMP, WORK } from "./places";
import { type SandboxRun, type Started, stdinOf } from "./sandbox-run";
import { startSandboxed } from "./sandboxed-job";
import { dropPrivileges, FIRST_UID, handOver, jobAccountName, takeUid, writeAccountFiles } from "./uids";
import { becoming } from "./user-accounts";

/** For a job's programs in an image that sets no path of its own. */
export const IMAGE_PATH = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];

/** The network namespace is made beforehand, and bubblewrap is started in it. */
const NAMESPACES = [
  "--unshare-pid",
  "--unshare-ipc",
  "--unshare-uts",
  "--unshare-cgroup-try",
  "--die-with-parent",
  "--new-session",
];
const JOINED_NAMESPACES = ["--mount", "--pid", "--ipc", "--uts", "--cgroup"];
/** Root builds the sandbox and only then becomes the job's uid, which could not have reached the folders. */
const MAY_CHANGE_UID = ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"];

export interface Starters {
  launchers: Launchers;
  /** It needs root and cgroups. */
  kept: KeptSandboxes | undefined;
}

function checkedForNul(command: Command): Command {
  const variables = Object.entries({ ...command.inherited, ...command.environment }).flat();
  if ([command.executable.path, ...command.arguments, ...variables].some((word) => word.includes("\0")))
    throw new Unrunnable("An argument or a variable holds a NUL character");
  return command;
}

/** Runs jobs in bubblewrap. All of a job's processes are in one PID namespace, which dies with it or with the agent. */
export class Sandbox {
  /** That takes a user namespace inside the sandbox, which some systems forbid. */
  canChangeRoot = false;
  /** Whether root's jobs get their uid on the way into the sandbox, since they cannot get it inside. */
  private entersFromOutside = false;
  private layeringFound: Promise<Layering | undefined> | undefined;
  /** What a job without mounts sees of the machine. */
  private readonly usualView: MachineView;

  private constructor(
    private readonly bubblewrap: string[],
    private readonly options: PlatformOptions,
    private readonly accounts: string[],
    private readonly asRoot: boolean,
    private readonly path: string[],
    private readonly pipes: NamedPipes,
  ) {
    this.usualView = viewOf(options, []);
  }

  /** A sandbox that has been seen to work here, or why there is none. */
  static open(options: PlatformOptions, asRoot: boolean, pipes: NamedPipes): Sandbox | string {
    const program = programOnPath("bwrap");
    if (!program) return "bubblewrap is not installed";
    const accounts = asRoot ? writeAccountFiles(options.folder).flatMap((files) => ["--ro-bind", ...files]) : [];
    const bubblewrap = [program, ...NAMESPACES, ...(asRoot ? ["--cap-drop", "ALL"] : [])];
    const sandbox = new Sandbox(bubblewrap, options, accounts, asRoot, pathFor(options), pipes);
    const failure = sandbox.tryOut();
    if (failure === undefined) return sandbox;
    sandbox.entersFromOutside = true;
    return asRoot && sandbox.tryOut() === undefined ? sandbox : `bubblewrap does not work here (${failure})`;
  }

  async confine(workspace: Workspace, setup: Setup, starters: Starters, network: NetworkLease): Promise<Confinement> {
    const { kept, launchers } = starters;
    const { batch } = setup;
    const pays = batch !== undefined && !this.entersFromOutside && kept?.paysFor(batch) === true;
    const inKept = pays ? await confineInKept(kept, this.forKept, workspace, setup, network) : undefined;
    const confinement = inKept ?? (await this.confineInNew(workspace, setup, network, launchers));
    const began = performance.now();
    return {
      start: (command) => confinement.start(checkedForNul(command)),
      mayHaveSideEffects: () => setup.mounts.some(({ isWritable, source }) => isWritable && source !== workspace.temp),
      close() {
        if (batch !== undefined) kept?.noteEnd(batch, performance.now() - began);
        return confinement.close();
      },
    };
  }

  private async confineInNew(
    workspace: Workspace,
    setup: Setup,
    network: NetworkLease,
    launchers: Launchers,
  ): Promise<Pick<Confinement, "start" | "close">> {
    const gpus = await devicesFor(setup.gpus);
    const { layers = [] } = setup;
    const toOverlay = layers.length > 0 ? await mountOverlay(workspace, layers, network.enter, this.asRoot) : [];
    const user = layers.length > 0 ? this.leavingOverlaysUser() : [];
    const folders = [...user, ...network.bubblewrap, ...this.foldersFor(workspace, setup, gpus.files)];
    const { account } = setup;
    if (account) await handOver(workspace, account.uid);
    const own = this.asRoot && !account ? await takeUid(workspace) : undefined;
    // Without root, a job owns its pipes, and could spoil them.
    const pipes = this.asRoot ? this.pipes.keptFor(setup.user) : this.pipes;
    const start = (command: Command, outputs: OutputPipes): JobProcess => {
      const stdin = stdinOf(command, workspace.work);
      const run = runInNewSandbox(launchers, {
        entering: [
          ...keepingTo(setup.limits.mostCores),
          ...toOverlay,
          ...(command.restores !== undefined && this.asRoot && layers.length > 0 ? refreshingOverlay(workspace) : []),
          ...(command.restores === undefined
            ? this.entering(folders, account ?? own?.uid)
            : this.enteringToRestore(command.restores, folders, own?.uid)),
        ],
        network,
        program: this.programLine(withVisibleGpus(command, gpus), setup),
        restoring: command.restores === undefined ? undefined : (rlimit) => restoring(setup.root !== undefined, rlimit),
        streams: { ...outputs, stdin },
        pipes,
      });
      const joining = (firstPid: number): string[] => [
        ...toOverlay,
        ...this.joining(firstPid, folders, account ?? own?.uid),
      ];
      return this.watch(run, { setup, network, gpus, outputs, stdin, joining, hasOwnUid: own !== undefined });
    };
    return {
      start: (command) => withOutputPipes(pipes, workspace, command, (outputs) => start(command, outputs)),
      close: () => Promise.resolve(own?.release()),
    };
  }

  private get forKept(): SandboxMaking {
    return {
      options: this.options,
      path: this.path,
      shownPlaces: this.usualView.places,
      bubblewrap: [...this.bubblewrap, ...MAY_CHANGE_UID],
      showing: (mounts) => {
        const { first, last } = this.viewFor(mounts);
        return [...first, ...this.accounts, ...bindMounts(mounts, ""), ...last];
      },
      joining: (firstPid, uid) => this.joining(firstPid, [], uid),
      watch: (run, started) => this.watch(run, started),
    };
  }

  private watch(run: SandboxRun, { setup, network, gpus, outputs, stdin, joining, hasOwnUid }: Started): JobProcess {
    return startSandboxed(run, {
      network,
      forDumps: () => ({
        programs: programsFolderIn(this.options.folder),
        jobsOwn: jobsOwnFolders(setup),
        shared: this.options.shared,
        pipes: outputs,
        stdin,
      }),
      limits: setup.limits,
      mostProcesses: processLimitFor(this.options, setup.limits),
      hasOwnUid,
      forGuests: {
        pipes: this.pipes,
        joining: (firstPid) => [...keepingTo(setup.limits.mostCores), ...joining(firstPid)],
        programLine: (guest) => this.programLine(withVisibleGpus(guest, gpus), setup),
      },
    });
  }

  layering(): Promise<Layering | undefined> {
    return (this.layeringFound ??= tryOverlay(join(this.options.folder, "overlay-trial"), this.asRoot, (toOverlay) =>
      this.failureOf(["true"], toOverlay, this.leavingOverlaysUser()),
    ));
  }

  /** Without root, an overlay is mounted in a user namespace whose rights the job must not have. */
  private leavingOverlaysUser(): string[] {
    return this.asRoot ? [] : asAgentsUserAgain();
  }

  /** The start of a command that runs in a sandbox with these folders, and under a job's uid or a person's account if there is one. */
  private entering(folders: string[], who: number | UserAccount | undefined): string[] {
    const bubblewrap = [...this.bubblewrap, ...folders];
    if (who === undefined) return [...bubblewrap, "--json-status-fd", "3", "--"];
    const isUid = typeof who === "number";
    const dropping = isUid ? dropPrivileges(jobAccountName(who)) : becoming(who);
    if (!this.entersFromOutside) return [...bubblewrap, ...MAY_CHANGE_UID, "--json-status-fd", "3", "--", ...dropping];
    return isUid ? enteringFromOutside(bubblewrap, who) : [...enteringFromOutside(bubblewrap), ...dropping];
  }

  /**
   * The same with CRIU and its images in view. A restored job has a /proc of its own, which the kernel allows only where
   * the one before has nothing mounted over it. For root, bubblewrap covers parts of that, so a whole one is mounted.
   */
  private enteringToRestore(images: string, folders: string[], uid: number | undefined): string[] {
    const shown = [...foldersToRestore(programsFolderIn(this.options.folder), images), ...folders];
    if (uid === undefined) return this.entering(shown, undefined);
    const bubblewrap = [...this.bubblewrap, ...shown, ...MAY_CHANGE_UID, "--cap-add", "CAP_SYS_ADMIN"];
    const withWholeProc = ["/usr/bin/unshare", "--mount-proc", "--"];
    return [...bubblewrap, "--json-status-fd", "3", "--", ...withWholeProc, ...dropPrivileges(jobAccountName(uid))];
  }

  /**
   * The same for a sandbox that is running. Without root, its namespaces can be joined only from a user namespace above
   * them, such as that of the job's network. Failing that, the command gets a second sandbox with the same folders.
   */
  private joining(firstPid: number, folders: string[], who: number | UserAccount | undefined): string[] {
    const network = folders.includes("--unshare-net") ? ["--net"] : [];
    const nsenter = ["/usr/bin/nsenter", `--target=${firstPid}`, ...JOINED_NAMESPACES, ...network];
    if (who !== undefined)
      return [...nsenter, "--", ...(typeof who === "number" ? dropPrivileges(jobAccountName(who)) : becoming(who))];
    if (folders.includes("--unshare-user"))
      return [...nsenter, "--user", "--preserve-credentials", "--", "/usr/bin/setpriv", "--no-new-privs"];
    return [...this.bubblewrap, ...folders, "--"];
  }

  /** Finds out what a sandbox can do here, and gives its complaint if it cannot run a program at all. */
  private tryOut(): string | undefined {
    this.canChangeRoot = this.failureOf([...enteringImage("/", "/"), "true"]) === undefined;
    return this.canChangeRoot ? undefined : this.failureOf(["true"]);
  }

  /** Tries a command in a sandbox, and gives its complaint if it fails. */
  private failureOf(command: string[], before: string[] = [], more: string[] = []): string | undefined {
    const { first, last } = this.usualView;
    const sandbox = this.entering([...more, ...first, ...this.accounts, ...last], this.asRoot ? FIRST_UID : undefined);
    const [program = "", ...options] = before.concat(sandbox);
    const { status, stderr } = spawnSync(program, [...options, "/usr/bin/env", ...command], {
      encoding: "utf8",
      timeout: 20_000,
      stdio: ["ignore", "ignore", "pipe", "pipe"],
      env: {} as NodeJS.ProcessEnv,
    });
    return status === 0 ? undefined : (stderr?.trim() ?? "");
  }

  private programLine(command: Omit<Command, "stdio">, { root, jobFolder = WORK }: Setup): string[] {
    if (root === undefined) return bareCommandLine(command, this.path, jobFolder, TEMP);
    const lastStep = enteringImage(IMAGE_ROOT, command.workingFolder ?? jobFolder);
    return bareCommandLine(command, IMAGE_PATH, jobFolder, TEMP, lastStep);
  }

  private viewFor(mounts: Mount[]): MachineView {
    const targets = mounts.map(({ target }) => target);
    // A mount at the top needs no place in any of the machine's folders.
    return targets.every((target) => dirname(target) === "/") ? this.usualView : viewOf(this.options, targets);
  }

  private foldersFor(workspace: Workspace, setup: Setup, devices: string[]): string[] {
    if (setup.root !== undefined && !this.canChangeRoot)
      throw new Error("This machine cannot run a job in an image, since it allows no user namespace in a sandbox");
    // With an image, the machine's own system is there only for the programs that lead into it.
    const mounts = setup.root === undefined ? orderMounts(setup.mounts, setup.jobFolder ?? WORK) : [];
    const view = this.viewFor(mounts);
    return [
      ...["--bind", workspace.temp, TEMP],
      ...view.first,
      ...this.accounts,
      ...(setup.root === undefined
        ? [...ownFolders(workspace, setup, devices, mounts, ""), ...view.last]
        : ["--remount-ro", "/dev", ...imageFolders(workspace, setup, devices, setup.root)]),
      // The job's uid enters its folder only after root has lost the right to.
      ...["--chdir", "/"],
      // Whatever else a job could write to would be memory that nothing counts.
      ...["--remount-ro", "/"],
    ];
  }
}
