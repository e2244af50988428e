import { mkdir, realpath, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type AgentUpdate, messageOf } from "@/lib/model";
import { findGpus } from "./ad/gpus";
import { describeMachine } from "./ad/machine";
import { Agent, type AgentParts } from "./agent";
import type { RunOptions } from "./commands/options";
import { Identity } from "./portal/identity";
import { Fatal } from "./errors";
import { log } from "./log";
import { SavedMembership } from "./portal/membership";
import { serveControl } from "./owner/control";
import { openPlatform } from "./platform";
import { jobPathsFor } from "./platform/job-paths";
import { PortalHttp } from "./portal/http";
import { STOP_SIGNALS, switchOver } from "./update/switch-over";

/** Gives the code to exit with when the agent is told to stop, and throws if it cannot go on. */
export async function run(options: RunOptions): Promise<number> {
  const parts = await openParts(options);
  const agent = new Agent(parts);
  await agent.attempts.recover();
  await agent.selftest.runQuickPart();
  await serveControl(
    parts.folder,
    (request) => agent.handleOwnerCommand(request),
    (socket) => agent.trays.add(socket),
  ).catch((error: unknown) =>
    log(`The commands status, pause and resume will not reach this agent: ${messageOf(error)}`),
  );
  // An earlier bundle that is trying this one waits to hear that it works. If it has just closed the channel, the
  // error goes to the callback, and "disconnect" stops this one in good order.
  agent.link.once("online", () => process.send?.("connected", () => undefined));
  const stopped = untilStopped(agent, options.exitWhenOffline);
  agent.start();
  const update = await stopped.finally(() => agent.stop());
  if (!update) return 0;
  parts.platform.close();
  return switchOver(agent.updater, update, options.service === true);
}

async function openParts(options: RunOptions): Promise<AgentParts> {
  await mkdir(options.dir, { recursive: true, mode: 0o700 });
  const folder = await realpath(options.dir);
  const { programs, libraries, shared } = jobPathsFor(options);
  const platform = await openPlatform({
    folder,
    shared,
    programFolders: programs,
    hidden: [folder, ...options.hide],
    network: { choice: options.jobNetwork, allowedPorts: options.allowPorts },
    mostProcesses: options.maxProcesses,
  });
  const identity = await Identity.open(folder, options);
  const portal = new PortalHttp(options.portal, identity.credential ?? "", options.ca);
  await writeFile(join(folder, "pid"), `${process.pid}\n`);
  const gpus = findGpus(options.gpus);
  const facts = await describeMachine(platform, {
    cpus: options.cpus,
    memoryBytes: options.memory,
    cacheBytes: options.cacheSize,
    gpus,
    shared: options.share,
    attributes: options.attribute,
  });
  return {
    options,
    folder,
    platform,
    portal,
    identity,
    facts,
    gpus,
    libraries,
    membership: await SavedMembership.open(folder),
  };
}

/** Gives the update, if that is what it stops for. */
function untilStopped(agent: Agent, offlineSeconds: number | undefined): Promise<AgentUpdate | undefined> {
  const { link, attempts } = agent;
  return new Promise((resolve, reject) => {
    for (const signal of STOP_SIGNALS) process.on(signal, () => resolve(undefined));
    if (process.send && !process.connected) resolve(undefined);
    agent.once("update", resolve);
    const leave = (why: string) => (): void => {
      log(why);
      resolve(undefined);
    };
    agent.once("expired", leave("The deadline has come, so the agent leaves."));
    link.once("retired", leave("The portal has no more work for this pilot, so the agent leaves."));
    link.on("fatal", reject);
    if (offlineSeconds === undefined) return;
    let idleSeconds = 0;
    setInterval(() => {
      // Results are saved on the disk, but a job that was stopped would have to start again.
      idleSeconds =
        link.online || attempts.list().some(({ phase }) => ["running", "suspended", "frozen"].includes(phase))
          ? 0
          : idleSeconds + 1;
      if (idleSeconds >= offlineSeconds)
        reject(
          new Fatal(
            `The agent leaves, because it has no job and has not reached the portal for ${offlineSeconds} seconds.`,
          ),
        );
    }, 1_000);
  });
}
