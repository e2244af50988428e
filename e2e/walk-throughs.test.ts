// Pastes each walk-through's commands into a shell in a fresh clone, and compares what they print with the page.

import { cpSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { lexer } from "marked";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Client } from "../lib/client";
import { Mirror } from "./testing/channel";
import { commitWorkingTree, startGroup, usersEnvironment } from "./testing/clone";
import { ROOT, scratchFolder, textIn, writeFiles } from "./testing/folders";
import { lacks } from "./testing/optional";
import { succeed } from "./testing/running";

const PAGES = join(ROOT, "docs", "walk-throughs");
const NEEDS = ["root", "bwrap", "slirp4netns", "micromamba", "bzip2", "octave-cli", "sklearn"];

/** A block of `sh` is a step, and a block of `text` straight after it is what that prints. */
function stepsIn(page) {
  const blocks = lexer(textIn(PAGES, page)).filter(({ type }) => type !== "space");
  return blocks.flatMap(({ lang, text }, position) => {
    const next = blocks[position + 1];
    return lang === "sh" ? [{ commands: text, prints: next?.lang === "text" ? next.text : "" }] : [];
  });
}

/**
 * In a page, `...` stands for anything, and 12 for the batch's number. Other lines may come between the page's, since on a
 * busy computer a wait says what it is waiting for.
 */
function patternOf(prints) {
  const escaped = prints.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  const lines = escaped
    .replaceAll("\\.\\.\\.", ".*")
    .replace(/\b12\b/g, "\\d+")
    .split("\n");
  return prints ? new RegExp(`^${lines.filter((line) => line !== ".*").join("\\n(.*\\n)*")}$`, "m") : /^$/;
}

describe.skipIf(lacks(...NEEDS))(`the walk-throughs (needs ${NEEDS.join(", ")})`, () => {
  const folder = scratchFolder();
  const clone = join(folder, "gleaner");
  const env = { ...usersEnvironment(folder), NODE_EXTRA_CA_CERTS: undefined };
  const cleanUps = [() => rmSync(folder, { recursive: true, force: true })];
  let mirror, link;

  beforeAll(async () => {
    // This is the script that `npm start` runs first. `npm test` has just run it, in CI from nothing, so the clone borrows its work.
    await succeed([process.execPath, "scripts/prepare.mjs", "--install"], { cwd: ROOT });
    await commitWorkingTree(clone);
    symlinkSync(join(ROOT, "node_modules"), join(clone, "node_modules"));
    for (const built of ["dist", ".next"])
      cpSync(join(ROOT, built), join(clone, built), {
        recursive: true,
        verbatimSymlinks: true,
        filter: (path) => path !== join(ROOT, ".next", "cache"),
      });
    const portal = startGroup(["npm", "start"], { cwd: clone, env: { ...env, PORT: "0" } }, (end) =>
      cleanUps.push(end),
    );
    [link] = await portal.says(/http\S+\/setup\?token=\w+(?=\n)/);

    // These packages are empty, and the machine's own Python, with the SciPy that scikit-learn brings, does the work.
    mirror = await Mirror.start(join(folder, "mirror"));
    cleanUps.push(() => mirror.close());
    mirror.python().conda("numpy", "2.0", { "share/numpy": "" }).conda("scipy", "1.0", { "share/scipy": "" });
    const api = new Client({ url: new URL(link).origin, token: textIn(clone, ".gleaner", "admin.token").trim() });
    await api.call("setRules", { softwareSources: mirror.sources });
    while ((await api.call("listMachines", {})).machines[0]?.link !== "online") await sleep(100);
  });
  afterAll(async () => {
    for (const cleanUp of cleanUps.toReversed()) await cleanUp();
  });

  test("npm start serves the clone, and leaves it clean", async () => {
    expect(await (await fetch(link)).text()).toContain("Choose a password");
    expect(await succeed(["git", "status", "--short"], { cwd: clone })).toBe("");
  });

  test.each(readdirSync(PAGES))("%s works as pasted", async (page) => {
    const steps = [stepsIn("getting-started.md")[0], ...stepsIn(page)];
    const script = steps.map(({ commands }) => `${commands}\nprintf '\\0%s\\0' $?\n`).join("");
    writeFiles(folder, { "pasted.sh": `shopt -s expand_aliases\nexec 2>&1 </dev/null\n${script}` });
    const { stdout } = await startGroup(["bash", join(folder, "pasted.sh")], { cwd: clone, env }).ended;

    const parts = stdout.replaceAll(folder, "/home/you").split("\0");
    for (const [position, { commands, prints }] of steps.entries()) {
      expect(parts[2 * position], commands).toMatch(patternOf(prints));
      expect(parts[2 * position + 1], commands).toBe(prints.includes(" failed.") ? "1" : "0");
    }
    if (page === "bringing-software.md") expect(mirror.requests.join()).toContain("scipy-1.0");
  });
});
