import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@/lib/client";
import { USUAL_SOURCES } from "@/lib/model";
import { freePorts } from "../free-ports";
import { initPostgres, POSTGRES_READY } from "../postgres";
import { ROOT } from "../run.mjs";
import { FaultyProxy } from "./faulty-proxy";
import { Clock } from "./clock";
import { Mirror } from "./mirror";
import { Service } from "./service";
import { SmallDisk } from "./small-disk";

export const GLEANER = join(ROOT, "dist", "gleaner.js");
const AGENT = join(ROOT, "dist", "gleaner-agent.cjs");

const CORES = 3;
/** Shorter than some outages and longer than others, so that attempts are both kept and given up. */
const LEASE_SECONDS = 2;
/** Whatever a room says, no agent here puts this machine to sleep. */
const ENV = { PATH: process.env.PATH, GLEANER_SLEEP_COMMAND: "/bin/false" };

export interface Computer {
  service: Service;
  clock: Clock;
  disk: SmallDisk;
  /** The program's own folder, on that disk. */
  folder: string;
}

export interface Pc extends Computer {
  faultyProxy: FaultyProxy;
}

export interface Testbed {
  portal: Computer;
  /** Unless the database is the embedded one. */
  postgres: Service | undefined;
  pcs: [Pc, ...Pc[]];
  mirror: Mirror;
  user: { folder: string; faultyProxy: FaultyProxy; env: Record<string, string> };
  /** Straight to the portal, for the checks. */
  api: Client;
}

type CleanUp = () => Promise<void> | void;

/** A pool of real processes on loopback, each with a disk, a clock and a faulty proxy that can be made to fail. */
export async function withTestbed<Result>(
  { isEmbedded, criu }: { isEmbedded: boolean; criu?: string },
  use: (testbed: Testbed) => Promise<Result>,
): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), "gleaner-chaos-"));
  const cleanUps: CleanUp[] = [() => rmSync(folder, { recursive: true, force: true })];
  const stopped = new Promise<never>((_, reject) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => reject(new Error("The run was stopped.")));
  });
  chmodSync(folder, 0o711);
  try {
    return await Promise.race([stopped, new Builder(folder, cleanUps, criu).build(isEmbedded).then(use)]);
  } finally {
    for (const cleanUp of cleanUps.toReversed()) await cleanUp();
  }
}

class Builder {
  constructor(
    private readonly folder: string,
    private readonly cleanUps: CleanUp[],
    /** With this, the PCs take snapshots. */
    private readonly criu: string | undefined,
  ) {}

  async build(isEmbedded: boolean): Promise<Testbed> {
    const [port = 0] = await freePorts(1);
    const { postgres, DATABASE_URL } = isEmbedded ? {} : await this.postgres();
    const flags = ["--port", `${port}`, "--no-local-agent", "--lease-seconds", `${LEASE_SECONDS}`];
    const portal = await this.computer("portal", {
      // It lives for seconds, which optimising its WebAssembly would not repay.
      command: (data) => ["--liftoff-only", GLEANER, "serve", ...flags, "--data", data],
      ready: /running at/,
      diskMiB: isEmbedded ? 1024 : 256,
      env: { DATABASE_URL },
    });
    const token = readFileSync(join(portal.folder, "admin.token"), "utf8").trim();
    const api = new Client({ url: `http://127.0.0.1:${port}`, token });
    await api.call("setRoom", { room: "lab", preset: "dedicated" });
    const mirror = await Mirror.start(join(this.folder, "mirror"));
    await api.call("setRules", { softwareSources: { ...USUAL_SOURCES, condaMirror: mirror.url } });
    const pc = (name: string): Promise<Pc> => this.pc(name, api, port);
    const pcs = await Promise.all([pc("pc-a"), pc("pc-b"), pc("pc-c")]);
    const home = join(this.folder, "home");
    const faultyProxy = await FaultyProxy.lay("the user", port);
    mkdirSync(home);
    const user = { folder: home, faultyProxy, env: { GLEANER_URL: faultyProxy.url, GLEANER_TOKEN: token } };
    return { portal, postgres, pcs, mirror, user, api };
  }

  private async postgres(): Promise<{ postgres?: Service; DATABASE_URL?: string }> {
    mkdirSync(join(this.folder, "postgres"));
    const cluster = initPostgres(join(this.folder, "postgres"));
    const postgres = new Service("PostgreSQL", cluster.command, POSTGRES_READY, cluster.options);
    await this.start(postgres, "SIGQUIT");
    return { postgres, DATABASE_URL: cluster.urlOf("postgres") };
  }

  private async pc(name: string, api: Client, port: number): Promise<Pc> {
    const faultyProxy = await FaultyProxy.lay(name, port);
    const { token } = await api.call("createEnrolment", { room: "lab" });
    const flags = ["--portal", faultyProxy.url, "--enrol", token, "--name", name, "--cpus", `${CORES}`];
    const command = (folder: string): string[] => [AGENT, "run", ...flags, "--dir", folder];
    const how = {
      command,
      ready: /Connected to/,
      diskMiB: this.criu ? 256 : 64,
      env: { GLEANER_CRIU: this.criu ?? "/bin/false" },
    };
    return { ...(await this.computer(name, how)), faultyProxy };
  }

  private async computer(
    name: string,
    how: { command: (folder: string) => string[]; ready: RegExp; diskMiB: number; env?: object },
  ): Promise<Computer> {
    const disk = new SmallDisk(join(this.folder, name), how.diskMiB);
    this.cleanUps.push(() => disk.remove());
    const clock = new Clock(join(this.folder, `${name}.skew`));
    const folder = join(disk.folder, "gleaner");
    const env = { ...ENV, ...clock.env, ...how.env } as unknown as NodeJS.ProcessEnv;
    const command = [process.execPath, ...clock.nodeFlags, ...how.command(folder)];
    const service = new Service(name, command, how.ready, { env });
    await this.start(service, "SIGTERM");
    return { service, clock, disk, folder };
  }

  private async start(service: Service, stopSignal: NodeJS.Signals): Promise<void> {
    this.cleanUps.push(() => service.stop(stopSignal));
    service.start();
    await service.untilReady();
  }
}
