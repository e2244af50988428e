import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { ROOT } from "./folders";
import { Running, succeed } from "./running";

/** Makes a repository of the working tree, so that changes are tested before they are committed. */
export async function commitWorkingTree(folder) {
  const files = (await succeed(["git", "ls-files", "-zco", "--exclude-standard"], { cwd: ROOT })).split("\0");
  for (const file of files.filter((each) => each && existsSync(join(ROOT, each))))
    cpSync(join(ROOT, file), join(folder, file));
  const git = (...args) =>
    succeed(["git", "-c", "user.name=test", "-c", "user.email=test@example.org", ...args], { cwd: folder });
  await git("init");
  await git("add", ".");
  await git("commit", "-m", "The working tree");
}

/** As from a user's shell: with no Prisma cache, and without what `npm test` has put on the path. */
export const usersEnvironment = (home) => ({
  XDG_CACHE_HOME: join(home, "cache"),
  XDG_CONFIG_HOME: join(home, "config"),
  PATH: process.env.PATH.split(":")
    .filter((each) => !each.includes("node_modules"))
    .join(":"),
  NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
  npm_config_prefer_offline: "true",
  npm_config_local_prefix: undefined,
});

/** In a group of its own, since npm does not pass a signal on to its script's children. */
export function startGroup(command, options, atEnd = onTestFinished) {
  const running = new Running(command, { ...options, detached: true });
  atEnd(async () => {
    if (!running.hasEnded) process.kill(-running.child.pid, "SIGTERM");
    await running.ended;
  });
  return running;
}
