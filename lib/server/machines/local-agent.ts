import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { onCreateEnrolment } from "@/lib/engine";
import { AGENT_EXIT_CODES } from "@/lib/protocol";
import { FIRST_ADMIN } from "../auth/first-admin";
import { hashOfSecret, newSecret } from "../auth/bearer-secrets";
import { agentBundleOf, type Services } from "../services";
import type { Places } from "../storage/data-folder";
import { setRoom } from "../use-cases/rooms";
import { callOf } from "../use-cases/use-case";
import { LOCAL_ROOM } from "./local-room";

/**
 * Keeps an ordinary agent running beside the portal. If the portal is killed, the agent finishes its jobs and waits a
 * minute more. A portal that starts meanwhile finds the folder taken, and looks after that agent as its own.
 */
export async function startLocalAgent(
  services: Services,
  url: string,
  { dataFolder, secretKeyFile, backupFolder }: Places,
): Promise<() => Promise<void>> {
  // The portal's own doing, and so not for the audit log.
  const call = callOf(services, "getMe", { name: FIRST_ADMIN, role: "admin" }, {});
  await setRoom(call, { room: LOCAL_ROOM });
  const token = newSecret("enrol");
  await call.run((pool, now) =>
    onCreateEnrolment(pool, {
      tokenHash: hashOfSecret(token),
      room: LOCAL_ROOM,
      createdBy: FIRST_ADMIN,
      usesLeft: 1,
      createdAt: now,
      expiresAt: now + 3_600_000,
      isForLocalAgent: true,
    }),
  );
  // The agent hides only what is there when it starts. If the folder cannot be made, the first backup says so.
  if (backupFolder) await mkdir(backupFolder, { recursive: true, mode: 0o700 }).catch(() => {});
  const logFile = join(dataFolder, "agent.log");
  const args = [
    "run",
    "--portal",
    url,
    "--dir",
    join(dataFolder, "agent"),
    "--hide",
    dataFolder,
    ...(secretKeyFile ? ["--hide", secretKeyFile] : []),
    ...(backupFolder ? ["--hide", backupFolder] : []),
    "--no-updates",
    "--exit-when-offline",
    "60",
  ];
  let child: ChildProcess;
  let restart: NodeJS.Timeout | undefined;

  function start(): void {
    // A file, not the portal's own output, which an agent that outlives the portal would hold open.
    const log = openSync(logFile, "a");
    const env = {
      ...process.env,
      DATABASE_URL: undefined,
      GLEANER_TOKEN: undefined,
      GLEANER_SMTP_URL: undefined,
      GLEANER_OIDC_CLIENT_SECRET: undefined,
      GLEANER_LDAP_BIND_PASSWORD: undefined,
      GLEANER_S3_ACCESS_KEY_ID: undefined,
      GLEANER_S3_SECRET_ACCESS_KEY: undefined,
      GLEANER_ENROL: token,
    };
    child = spawn(process.execPath, [agentBundleOf(services), ...args], {
      stdio: ["ignore", log, log],
      env,
    });
    closeSync(log);
    child.on("exit", onExit);
  }

  function onExit(code: number | null): void {
    if (code !== AGENT_EXIT_CODES.folderInUse && code !== 0)
      services.log.warn(`The local agent has stopped. ${logFile} says why.`);
    if (code !== AGENT_EXIT_CODES.notAdmitted) restart = setTimeout(startOnceFree, 5_000);
  }
  function startOnceFree(): void {
    if (earlierAgent(join(dataFolder, "agent"))) restart = setTimeout(startOnceFree, 5_000);
    else start();
  }

  start();
  return async () => {
    clearTimeout(restart);
    if (child.off("exit", onExit).kill()) await once(child, "exit");
    const earlier = earlierAgent(join(dataFolder, "agent"));
    if (earlier) process.kill(earlier);
  };
}

/** Ids are used again, so the process must also show the folder among its arguments. */
function earlierAgent(folder: string): number | undefined {
  try {
    const pid = Number(readFileSync(join(folder, "pid"), "utf8"));
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").includes(folder) ? pid : undefined;
  } catch {
    return undefined;
  }
}
