import { type ChildProcess, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import type { Readable } from "node:stream";
import type { Exit, Resources } from "@/lib/model";
import { Fatal } from "../../errors";
import { programOnPath } from "../../programs";
import { Workspace } from "../../workspace";
import type { PlatformOptions } from "../platform";
import { commandLine, exitOf, killGroup, pathFor, signalQuietly, start } from "../posix";
import type { Enclosure, Started } from "./contain";
import { familyOf, pollUntil, uidOfLiving } from "./processes";
import { dropPrivileges, takeUid, writeAccountFiles } from "./uids";

const SYSTEM_FOLDERS = [
  "/usr",
  "/bin",
  "/sbin",
  "/lib",
  "/lib32",
  "/lib64",
  "/etc",
  "/opt",
  "/sys",
  "/run/systemd/resolve",
];
const WORK = "/scratch";
export const TEMP = "/tmp";
const NOBODY = 65_534;

/** The network is shared, as jobs need licence servers and data. */
const NAMESPACES = [
  "--unshare-pid",
  "--unshare-ipc",
  "--unshare-uts",
  "--unshare-cgroup-try",
  "--die-with-parent",
  "--new-session",
];
/** Root builds the sandbox and only then becomes the job's uid, which could not have reached the folders. */
const AS_ROOT = ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"];

/** Runs jobs in bubblewrap. All of a job's processes are in one PID namespace, which dies with it or with the agent. */
export class Sandbox {
  private constructor(
    private readonly bubblewrap: string[],
    private readonly view: string[],
    private readonly asRoot: boolean,
    private readonly path: string[],
  ) {}

  /** A sandbox that has been seen to work here, or why there is none. */
  static open(options: PlatformOptions, asRoot: boolean): Sandbox | string {
    const program = programOnPath("bwrap");
    if (!program) return "bubblewrap is not installed";
    const accounts = asRoot ? writeAccountFiles(options.folder).flatMap((files) => ["--ro-bind", ...files]) : [];
    const sandbox = new Sandbox(
      [program, ...NAMESPACES, ...(asRoot ? AS_ROOT : [])],
      [...viewOf(options), ...accounts],
      asRoot,
      pathFor(options),
    );
    const trial = [
      ...sandbox.bubblewrap.slice(1),
      ...sandbox.view,
      "--",
      ...(asRoot ? dropPrivileges(NOBODY) : []),
      "/usr/bin/env",
      "true",
    ];
    const { status, stderr } = spawnSync(program, trial, {
      encoding: "utf8",
      timeout: 20_000,
      env: {} as NodeJS.ProcessEnv,
    });
    return status === 0 ? sandbox : `bubblewrap does not work here (${stderr?.trim()})`;
  }

  async enclose(workspace: Workspace, { gpus }: Resources): Promise<Enclosure> {
    const own = this.asRoot ? await takeUid(workspace, () => true) : undefined;
    // The job's uid enters its folder only after root has lost the right to.
    const prelude = own ? [...dropPrivileges(own.uid), "/usr/bin/env", "-C", WORK] : [];
    const devices =
      gpus > 0
        ? readdirSync("/dev")
            .filter((name) => name.startsWith("nvidia"))
            .flatMap((name) => ["--dev-bind", `/dev/${name}`, `/dev/${name}`])
        : [];
    const folders = [
      "--bind",
      workspace.temp,
      TEMP,
      ...this.view,
      ...devices,
      "--bind",
      workspace.work,
      WORK,
      "--chdir",
      own ? "/" : WORK,
      // Whatever else a job could write to would be memory that nothing counts.
      ...["--bind", workspace.temp, "/dev/shm", "--remount-ro", "/dev", "--remount-ro", "/"],
    ];
    const line = [...this.bubblewrap, "--json-status-fd", "3", ...folders, "--", ...prelude];
    return {
      start: (command, prefix) =>
        sandboxed(
          start([...prefix, ...line, ...commandLine(command, this.path, WORK, TEMP)], {
            stdio: [...command.stdio, "pipe"],
          }),
        ),
      release: own?.release,
    };
  }
}

function sandboxed(bubblewrap: ChildProcess): Started {
  let [status, wasKilled] = ["", false];
  const report = bubblewrap.stdio[3] as Readable | undefined;
  report?.on("data", (data: Buffer) => (status += data.toString()));
  /** The namespace's first process, whose first child is the job's program. */
  const first = (): number => Number(/"child-pid": *(\d+)/.exec(status)?.[1]);

  async function untilGone(): Promise<Exit> {
    const [exit] = await Promise.all([exitOf(bubblewrap), report && once(report, "close")]);
    // The first process ends last, a moment after bubblewrap itself.
    await pollUntil(() => uidOfLiving(first()) === undefined);
    if (!status.includes('"exit-code"') && !wasKilled)
      throw new Error("The sandbox could not be set up, or was killed from outside");
    return exit;
  }
  return {
    ended: untilGone(),
    pids: () => familyOf(first()),
    signal: (name) =>
      familyOf(first())
        .slice(1, 2)
        .forEach((pid) => signalQuietly(pid, name)),
    kill() {
      wasKilled = true;
      if (bubblewrap.exitCode === null && bubblewrap.signalCode === null) killGroup(bubblewrap);
    },
  };
}

/** The arguments that say what a job can see of the machine. */
function viewOf({ shared, hidden }: PlatformOptions): string[] {
  const absent = shared.find((folder) => !existsSync(folder));
  if (absent) throw new Fatal(`--share: there is no folder ${absent}.`);
  const system = SYSTEM_FOLDERS.filter((folder) => existsSync(folder));
  const links = system.filter(
    (folder) => lstatSync(folder).isSymbolicLink() && realpathSync(folder).startsWith("/usr/"),
  );
  const visible = [...system.filter((folder) => !links.includes(folder)), ...shared];
  /** Where a real path shows inside the sandbox. */
  const placesOf = (path: string): string[] =>
    visible.flatMap((folder) =>
      `${path}/`.startsWith(`${realpathSync(folder)}/`) ? folder + path.slice(realpathSync(folder).length) : [],
    );
  const node = placesOf(process.execPath).length > 0 ? [] : [process.execPath];
  return [
    ...links.flatMap((link) => ["--symlink", readlinkSync(link), link]),
    // The parents that bubblewrap makes by itself are closed to the job's uid.
    ...[...visible, ...node].flatMap((path) => ["--dir", dirname(path), "--ro-bind", path, path]),
    ...hidden
      .filter((folder) => existsSync(folder))
      .flatMap((folder) => placesOf(realpathSync(folder)))
      .flatMap((place) => ["--tmpfs", place, "--remount-ro", place]),
    ...["--proc", "/proc", "--dev", "/dev"],
  ];
}
