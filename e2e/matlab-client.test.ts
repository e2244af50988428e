import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { clientLines } from "../lib/client/command-lines";
import { sharedPool } from "./testing/fixtures";
import { ROOT, textIn } from "./testing/folders";
import { lacks } from "./testing/optional";

describe.skipIf(lacks("octave-cli"))("gleaner_map (needs octave-cli)", () => {
  let pool, home, lines, installed;

  const octave = (code, cwd) =>
    pool.spawn(["octave-cli", "--no-history", "--eval", code], {
      cwd,
      env: { ...pool.environment(), HOME: home, XDG_DATA_HOME: "", no_proxy: "127.0.0.1" },
    }).ended;

  sharedPool(async (started) => {
    pool = started;
    await pool.agent("pc");
    const command = await (await fetch(`${pool.url}/cli/gleaner.cjs`)).text();
    home = pool.project({ ".local/bin/gleaner": command });
    lines = clientLines(pool.url).find(({ language }) => language === "Octave");
    installed = await octave(lines.install.line, home);
  });

  test("the Account page's lines and the example work with no checkout", async () => {
    expect(installed.code, installed.stderr).toBe(0);
    const cwd = pool.project({});
    cpSync(join(ROOT, "examples", "matlab-client"), cwd, { recursive: true });
    const { stdout, stderr } = await octave(`${lines.first.line}\nestimate_pi`, cwd);
    expect(stdout, stderr).toMatch(/1 +4 +9\n[^]*pi is about 3\.14/);
  });

  test("handles, their variables and the user's files travel, and each call has the wizard's stream", async () => {
    const top = pool.project({
      "my work/model.m":
        "function y = model(p, scale)\ny = struct('v', p.shape(scale(helper(p.x))) + load('data/n.txt'), 'r', rand);\nend",
      "my work/lib/helper.m": "function y = helper(x)\ny = x + 1;\nif x == 2, dlmwrite('note.txt', x); end\nend",
      "my work/data/n.txt": "1000",
      "elsewhere/twice.m": "function y = twice(x)\ny = 2 * x;\nend",
    });
    const cwd = join(top, "my work");
    const { stdout, stderr } = await octave(
      `pkg load gleaner; addpath('lib', '../elsewhere', '${join(ROOT, "public", "matlab")}');
      k = 10; scale = @(x) k * x;
      values = struct('x', {1 2; 3 4}, 'shape', {@twice, @abs; @(x) x + k, @twice});
      r = gleaner_map(@(p) model(p, scale), values, 'seed', 7, 'Pack', 2);
      disp(mat2str(cellfun(@(each) each.v, r)));
      for n = 1:4, gleaner_stream(7, n); assert(r{n}.r, rand); end
      disp(mat2str(size(gleaner_map(@twice, {}))));`,
      cwd,
    );
    expect(stdout, stderr).toMatch(/\[1040 1030;1050 1100\]\n\[0 0\]\n$/);
    expect(textIn(cwd, /gleaner-run-\d+/.exec(stdout)[0], "call-3", "note.txt")).toBe("2\n");
    expect(existsSync(join(cwd, "results.mat"))).toBe(false);
  });

  test("what Octave cannot save as it is goes and comes back unchanged, and a failed call is never 0", async () => {
    const { stdout, stderr } = await octave(
      `pkg load gleaner; mask = sparse(logical([1 0; 1 1]));
      values = {mask, ['ab'; 'cd'], char(200), struct('a', {{'xyz'.'}}), 'é'};
      r = gleaner_map(@(x) {x, mask}, values, 'Pack', 5);
      for n = 1:5, assert(r{n}, {values{n}, mask}); end
      [r, e] = gleaner_map(@(n) int8([4 5])(n), 1:3, 'UniformOutput', true, 'Pack', 3); disp(mat2str(r))`,
      pool.project({}),
    );
    expect(stdout, stderr).toMatch(/\[4 5 NaN\]\n$/);
  });

  test("a run that was submitted is collected in a later session, corrected, and collected again", async () => {
    const source = (line) => `function y = fit(x)\n${line}\ny = -x;\nend`;
    const cwd = pool.project({ "fit.m": source("if x == 2, error('no fit for %d', x); end") });
    const submitted = await octave("pkg load gleaner; run = gleaner_submit(@fit, 1:3, 'Pack', 3); disp(run.id)", cwd);
    const collect = (code) => octave(`pkg load gleaner; id = ${submitted.stdout.trim()}; ${code}`, cwd);
    const { stdout, stderr } = await collect(
      "[r, e] = gleaner_collect(id); disp([r{:}]); disp(e{2}); gleaner_collect(id)",
    );
    expect(stdout, submitted.stderr + stderr).toMatch(/-1 +-3\n.*no fit for 2/);
    expect(stderr).toContain("1 of 3 calls did not succeed. Call 2:");
    writeFileSync(join(cwd, "fit.m"), source(""));
    await pool.ok(["rerun", /gleaner rerun (\d+)/.exec(stderr)[1]], { cwd });
    expect((await collect("r = gleaner_collect(id); disp([r{:}])")).stdout).toMatch(/-1 +-2 +-3\n/);
  });

  test("a mistake is named before anything runs", async () => {
    const mistakes = {
      "gleaner_map(@nowhere, 1)": "There is no function nowhere",
      "gleaner_map(@(x) typed(x), 1)": "Give it a file of its own",
      "gleaner_map(@abs, 'abc')": "Give texts as a cell array",
      "gleaner_map(@abs, {containers.Map()})": "cannot save a containers.Map",
      "gleaner_map(@abs, 1, 'Sede', 1)": "There is no option Sede",
      "gleaner_map(@abs, 1, 'Memory', 4)": "Give a size with its unit",
      "setenv('GLEANER_TOKEN', 'old'); gleaner_map(@abs, 1)": "token",
    };
    const tries = Object.keys(mistakes).map((code) => `try, ${code}; catch e, disp(e.message); end`);
    const { stdout } = await octave(`pkg load gleaner; function typed(x), end\n${tries.join("\n")}`, pool.project({}));
    const messages = stdout.trim().split(/\n(?!The manual says more)/);
    expect(messages).toEqual(Object.values(mistakes).map((text) => expect.stringContaining(text)));
  });
});
