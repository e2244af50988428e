import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { commitWorkingTree, startGroup, usersEnvironment } from "./testing/clone";
import { bashJob } from "./testing/fixtures";
import { scratchFolder, textIn, writeFiles } from "./testing/folders";
import { succeed } from "./testing/running";

const folder = scratchFolder();
const env = usersEnvironment(folder);
afterAll(() => rmSync(folder, { recursive: true, force: true }));

// npm installs, builds and packs a fresh clone, and then deletes it, so this covers the tarball too.
test("installed from a git URL, gleaner serve runs a job and serves its manual", { timeout: 1_000_000 }, async () => {
  const origin = join(folder, "origin");
  await commitWorkingTree(origin);
  const cwd = writeFiles(join(folder, "installed"), { "package.json": "{}" });
  await succeed(["npm", "install", "--no-audit", "--no-fund", `git+file://${origin}`], { cwd, env });
  const gleaner = join(cwd, "node_modules", ".bin", "gleaner");

  const portal = startGroup([gleaner, "serve"], { cwd, env: { ...env, PORT: "0" } });
  const [link] = await portal.says(/http\S+\/setup\?token=\w+(?=\n)/);
  expect(await (await fetch(link)).text()).toContain("Choose a password");
  expect(await (await fetch(new URL("/manual", link))).text()).toContain("Run your first batch");

  // The command is told nothing, and finds the portal that runs in the same folder.
  const project = writeFiles(join(cwd, "trial"), bashJob("echo $((6 * 7))"));
  await succeed([gleaner, "submit", "job.sub", "--wait"], { cwd: project, env });
  expect(textIn(project, "out.0")).toBe("42\n");
});
