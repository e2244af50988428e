import { spawnSync } from "node:child_process";
import { accessSync, constants, existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { Exit } from "@/lib/model";
import { Fatal } from "../../errors";
import type { Job, PlatformOptions } from "../platform";
import { commandLine, exitOf, start } from "../posix";
import { pollUntil, uidOfLiving } from "./processes";
import { dropPrivileges, withOwnUid } from "./uids";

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
  ) {}

  /** A sandbox that has been seen to work here, or why there is none. */
  static open(options: PlatformOptions, asRoot: boolean): Sandbox | string {
    const program = findProgram("bwrap");
    if (!program) return "bubblewrap is not installed";
    const sandbox = new Sandbox([program, ...NAMESPACES, ...(asRoot ? AS_ROOT : [])], viewOf(options), asRoot);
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

  run(job: Job): Promise<Exit> {
    if (!this.asRoot) return this.runAfter([], job);
    // The job's uid enters its folder only after root has lost the right to.
    return withOwnUid(
      job.workspace,
      () => true,
      (uid) => this.runAfter([...dropPrivileges(uid), "/usr/bin/env", "-C", WORK], job),
    );
  }

  private async runAfter(prelude: string[], job: Job): Promise<Exit> {
    const { work, temp } = job.workspace;
    const folders = ["--bind", temp, "/tmp", ...this.view, "--bind", work, WORK, "--chdir", this.asRoot ? "/" : WORK];
    const command = [
      ...this.bubblewrap,
      "--json-status-fd",
      "3",
      ...folders,
      "--",
      ...prelude,
      ...commandLine(job, WORK, "/tmp"),
    ];
    const child = start(command, { stdio: [...job.stdio, "pipe"] });
    const [exit, status] = await Promise.all([
      exitOf(child, job.signal),
      child.stdio[3] ? text(child.stdio[3] as Readable) : "",
    ]);
    // The namespace's first process ends last, a moment after bubblewrap itself.
    const first = Number(/"child-pid": *(\d+)/.exec(status)?.[1]);
    await pollUntil(() => uidOfLiving(first) === undefined);
    if (!status.includes('"exit-code"') && !job.signal.aborted)
      throw new Error("The sandbox could not be set up, or was killed from outside");
    return exit;
  }
}

function findProgram(name: string): string | undefined {
  const isProgram = (path: string): boolean => {
    try {
      accessSync(path, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  };
  return (process.env.PATH ?? "")
    .split(":")
    .filter((folder) => folder.startsWith("/"))
    .map((folder) => join(folder, name))
    .find(isProgram);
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
    ...[...visible, ...node].flatMap((path) => ["--ro-bind", path, path]),
    ...hidden
      .filter((folder) => existsSync(folder))
      .flatMap((folder) => placesOf(realpathSync(folder)))
      .flatMap((place) => ["--tmpfs", place]),
    ...["--proc", "/proc", "--dev", "/dev", "--chmod", "1777", "/dev/shm"],
  ];
}
