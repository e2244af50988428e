import { type ChildProcess, execFile, spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client } from "@/lib/client";
import { SIGN_IN_PATHS } from "@/lib/protocol";
import { initPostgres, POSTGRES_READY } from "./postgres";
import { findProgram } from "./programs.mjs";
import { ROOT } from "./run.mjs";

const GLEANER = join(ROOT, "dist", "gleaner.js");
const AGENT = join(ROOT, "dist", "gleaner-agent.cjs");

export const run = promisify(execFile);

/** A real portal on loopback, and the processes that a benchmark or the demo starts around it. */
export class ThrowawayPool {
  readonly folder = mkdtempSync(join(tmpdir(), "gleaner-throwaway-"));
  private readonly started: ChildProcess[] = [];
  private readonly env: Record<string, string | undefined> = {
    PATH: process.env.PATH,
    // Whatever a room says, no agent here puts this machine to sleep.
    GLEANER_SLEEP_COMMAND: "/bin/false",
  };

  url = "";
  /** The one-time link that sets the admin's password. */
  setupUrl = "";
  /** As the admin. */
  api = new Client();
  token = "";
  portalPid = 0;
  private hasAdminPassword = false;

  constructor(private readonly options: { showsOutput?: boolean } = {}) {}

  /** Before `serve`, in place of the embedded database. */
  async usePostgres(): Promise<void> {
    const folder = join(this.folder, "postgres");
    mkdirSync(folder);
    chmodSync(this.folder, 0o711);
    const { command, options, urlOf } = initPostgres(folder);
    await this.start(command, POSTGRES_READY, options);
    this.env.DATABASE_URL = urlOf("postgres");
  }

  async serve(port = "0", more = ["--no-local-agent"]): Promise<void> {
    const data = join(this.folder, "data");
    const flags = ["--port", port, "--data", data, ...more];
    // For `--cpu-prof` and the like.
    const nodeFlags = process.env.GLEANER_BENCH_NODE_FLAGS?.split(" ") ?? [];
    ({ said: this.setupUrl, pid: this.portalPid } = await this.start(
      [process.execPath, ...nodeFlags, GLEANER, "serve", ...flags],
      this.hasAdminPassword ? /running at (\S+)\n/ : /link: (\S+)\n/,
    ));
    this.url = this.env.GLEANER_URL = new URL(this.setupUrl).origin;
    this.token = this.env.GLEANER_TOKEN = readFileSync(join(data, "admin.token"), "utf8").trim();
    this.api = new Client({ url: this.url, token: this.token });
  }

  /** Kills the portal, and starts another on its port and data. */
  async restart(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    await this.stopPortal(signal);
    await this.serve(new URL(this.url).port);
  }

  async stopPortal(signal: NodeJS.Signals): Promise<void> {
    const portal = this.started.find(({ pid }) => pid === this.portalPid);
    if (portal?.kill(signal)) await once(portal, "exit");
  }

  /** Gives the user's own client. */
  async user(name: string, password: string): Promise<Client> {
    const { path } = name === "admin" ? { path: this.setupUrl } : await this.api.call("createUser", { name });
    await this.api.post(SIGN_IN_PATHS.password, { secret: path.split("=")[1], password });
    this.hasAdminPassword ||= name === "admin";
    const { secret } = await this.api.post<{ secret: string }>(SIGN_IN_PATHS.token, {
      name,
      password,
      label: "script",
    });
    return new Client({ url: this.url, token: secret });
  }

  /** Returns once it has printed something, with the first group of the match. */
  async start(
    [program = "", ...args]: string[],
    ready: RegExp,
    options?: SpawnOptions,
  ): Promise<{ pid: number; said: string }> {
    const child = spawn(program, args, { ...options, stdio: "pipe", env: this.env as NodeJS.ProcessEnv });
    this.started.push(child);
    if (this.options.showsOutput)
      for (const stream of [child.stdout, child.stderr])
        stream.on("data", (data: Buffer) => process.stdout.write(data));
    let printed = "";
    return new Promise((resolve, reject) => {
      const listen = (data: Buffer): void => {
        const match = ready.exec((printed += data.toString()));
        if (match) resolve({ pid: child.pid ?? 0, said: match[1] ?? "" });
      };
      for (const stream of [child.stdout, child.stderr]) stream.on("data", listen);
      child.on("error", reject).on("close", () => reject(new Error(`${program} has ended: ${printed}`)));
    });
  }

  /** An X server, which the agents that start afterwards watch. */
  async display(): Promise<string> {
    const { said } = await this.start(["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp"], /^(\d+)\n/m);
    return (this.env.DISPLAY = `:${said}`);
  }

  /** The agents that start afterwards take snapshots. */
  useCriu(): void {
    this.env.GLEANER_CRIU = findProgram("criu");
    if (!this.env.GLEANER_CRIU) throw new Error("CRIU is not installed. Run scripts/install-programs.mjs.");
  }

  async cli(...args: string[]): Promise<string> {
    const options = { cwd: this.folder, env: this.env as NodeJS.ProcessEnv, maxBuffer: 64 * 1024 ** 2 };
    return (await run(process.execPath, [GLEANER, ...args], options)).stdout.trim();
  }

  /** Gives its process id. */
  async agent(room: string, name: string, ...more: string[]): Promise<number> {
    const flags = ["--portal", this.env.GLEANER_URL ?? "", "--dir", join(this.folder, name), "--name", name, ...more];
    const token = await this.cli("enrol", "--room", room);
    return (await this.start([process.execPath, AGENT, "run", ...flags, "--enrol", token], /Connected to/)).pid;
  }

  async close(): Promise<void> {
    for (const child of this.started.toReversed())
      if (child.exitCode === null && child.signalCode === null && child.kill()) await once(child, "exit");
    rmSync(this.folder, { recursive: true, force: true });
  }
}
