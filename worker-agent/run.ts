import { mkdir, realpath, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { AdTexts } from "@/lib/classad";
import { messageOf } from "@/lib/model";
import { AGENT_PROTOCOL, type FromAgent } from "@/lib/protocol";
import { findGpus } from "./ad/gpus";
import { describeMachine } from "./ad/machine";
import { Attempts } from "./attempts";
import { AwakeClock } from "./awake-clock";
import { Cache } from "./cache";
import { credentialIn, enrol } from "./enrol";
import { Fatal } from "./errors";
import { Link } from "./link";
import { log } from "./log";
import { serveControl } from "./owner/control";
import { Pause } from "./owner/pause";
import { statusText } from "./owner/status";
import { OwnerWatch } from "./owner/watch";
import { openPlatform } from "./platform";
import { PortalHttp } from "./portal-http";
import { Transfers } from "./transfers";

export interface RunOptions {
  portal: string;
  enrol?: string;
  dir: string;
  name: string;
  cpus?: number;
  memory?: number;
  cacheSize: number;
  share: string[];
  hide: string[];
  gpus?: string[];
  attribute: AdTexts;
  exitWhenOffline?: number;
}

/** How often the sensors are read: quickly while there is a job to get out of the owner's way. */
const TICK_MS = { working: 50, idle: 240 };

/** Returns when the agent is told to stop, and throws if it cannot go on. */
export async function run(options: RunOptions): Promise<void> {
  await mkdir(options.dir, { recursive: true, mode: 0o700 });
  const folder = await realpath(options.dir);
  const platform = await openPlatform({ folder, shared: options.share, hidden: [folder, ...options.hide] });
  const portal = new PortalHttp(options.portal, await credentialIn(folder, options.enrol !== undefined));
  await writeFile(join(folder, "pid"), `${process.pid}\n`);
  const gpus = options.gpus ?? findGpus();
  const facts = await describeMachine(platform, {
    cpus: options.cpus,
    memoryBytes: options.memory,
    gpus,
    shared: options.share,
    attributes: options.attribute,
  });
  const [clock, pause] = [new AwakeClock(), new Pause(join(folder, "paused"))];
  const watch = new OwnerWatch(platform.sensors, clock, () => pause.holdsAt(Date.now()));
  const hello = (): FromAgent => ({
    type: "hello",
    protocol: AGENT_PROTOCOL,
    capabilities: [],
    ...facts,
    senses: watch.report(),
    attempts: attempts.list(),
  });
  const link: Link = new Link(portal, hello);
  const cache = new Cache(join(folder, "cache"), options.cacheSize);
  const attempts: Attempts = new Attempts(
    facts,
    {
      platform,
      cache,
      link,
      clock,
      freeGpus: gpus,
      transfers: new Transfers(portal, link),
    },
    watch,
  );
  await attempts.recover();
  if (options.enrol !== undefined) await enrol(portal, options.enrol, options.name);

  link.on("message", (message) => {
    attempts.receive(message);
    if (message.type !== "welcome") return;
    log(
      `Connected to ${portal.url} as ${message.name}, in room ${message.room.name}. ${platform.summary(message.enrolledBy)}`,
    );
  });
  let timer: NodeJS.Timeout | undefined;
  const tick = (): void => {
    clearTimeout(timer);
    watch.sample(attempts.cpuSeconds);
    attempts.enforcePolicy();
    const senses = link.online ? watch.news() : undefined;
    if (senses) link.send({ type: "senses", senses });
    timer = setTimeout(tick, attempts.list().length > 0 ? TICK_MS.working : TICK_MS.idle);
  };
  tick();
  await serveControl(folder, ({ pause: wanted }) => {
    if (wanted !== undefined) pause.set(wanted === "until resumed" ? Infinity : Date.now() + wanted);
    tick();
    const phases = attempts.list().map(({ phase }) => phase);
    return statusText({
      membership: attempts.place,
      portal: portal.url,
      isOnline: link.online,
      phases,
      senses: watch.sensed.senses,
      pausedUntil: pause.until,
    });
  }).catch((error: unknown) => log(`The owner's commands will not reach this agent: ${messageOf(error)}`));
  link.dial();
  try {
    await untilStopped(link, attempts, options.exitWhenOffline);
  } finally {
    clearTimeout(timer);
    await attempts.close();
    await link.leave();
  }
}

function untilStopped(link: Link, attempts: Attempts, offlineSeconds: number | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve());
    link.on("fatal", reject);
    if (offlineSeconds === undefined) return;
    let idleSeconds = 0;
    setInterval(() => {
      // Results stay in the spool, but a job that was stopped would have to start again.
      idleSeconds =
        link.online || attempts.list().some(({ phase }) => phase === "running" || phase === "suspended")
          ? 0
          : idleSeconds + 1;
      if (idleSeconds >= offlineSeconds)
        reject(new Fatal(`The portal has been away, with nothing to run, for ${offlineSeconds} seconds.`));
    }, 1_000);
  });
}
