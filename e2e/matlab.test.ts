import { appendFileSync, cpSync, existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bashJob, sharedPool } from "./testing/fixtures";
import { ROOT, textIn, writeFiles } from "./testing/folders";
import { Gate } from "./testing/gate";
import { octave, rowsOfCsv, standInMatlab } from "./testing/octave";
import { lacks } from "./testing/optional";
import { CLI_FILE } from "./testing/pool";

const ADD = { "add.m": "function total = add(a, b)\ntotal = a + b;\nend\n" };
let pool;

async function run(files, ...args) {
  const cwd = typeof files === "string" ? files : pool.project(files);
  const ended = await pool.cli(["matlab", ...args, "--wait"], { cwd });
  return {
    ...ended,
    cwd,
    rows: existsSync(join(cwd, "results.csv")) ? rowsOfCsv(textIn(cwd, "results.csv")) : undefined,
  };
}

describe.skipIf(lacks("octave-cli"))("on Octave (needs octave-cli)", () => {
  sharedPool(async (started) => {
    pool = started;
    await Promise.all([pool.agent("a", { cpus: 1 }), pool.agent("b", { cpus: 1 })]);
  });

  test("M1: numbers arrive as numbers, text stays text and is never run, and results.mat has everything", async () => {
    const code =
      "function [total, echo, more] = f(a, b, label)\ntotal = a + b; echo = label;\nmore = struct('n', int32(7), 'm', magic(3), 'c', {{'é', true}});\nend\n";
    const labels = ["007", "it's; system('touch x')", "naïve, 5 %"];
    const {
      code: exit,
      stderr,
      rows,
      cwd,
    } = await run(
      { "f.m": code },
      "f.m",
      "--set",
      "a=2",
      "--set",
      "b=3",
      "--set",
      `label={${labels.map((text) => `'${text.replaceAll("'", "''")}'`)}}`,
      "--pack",
      "2",
      "--seed",
      "5",
    );
    expect([exit, rows], stderr).toEqual([
      0,
      labels.map((label, at) => ({
        index: `${at + 1}`,
        a: "2",
        b: "3",
        label,
        seed: "5",
        total: "5",
        echo: label,
        "more.n": "7",
        ...Object.fromEntries(
          [..."834159672"].map((digit, at) => [`more.m(${(at % 3) + 1},${Math.floor(at / 3) + 1})`, digit]),
        ),
        "more.c{1}": "é",
        "more.c{2}": "1",
        status: "succeeded",
        error: "",
        revision: "1",
      })),
    ]);
    const check =
      "load results.mat; r = results(3); printf('%d %s|%s|%s %d %s', numel(results), r.label, r.echo, r.more.c{1}, isequal(r.more.m, magic(3)), class(r.more.n))";
    expect(await octave(check, cwd)).toBe("3 naïve, 5 %|naïve, 5 %|é 1 int32");
  });

  test("a job of a run is replayed on the user's computer", async () => {
    const { cwd } = await run(
      { "f.m": "function y = f(x)\nprintf('x is %d\\n', x); y = x;\nend\n" },
      "f.m",
      "--set",
      "x=[4 5]",
      "--pack",
      "1",
    );
    const [{ id }] = (await pool.api.call("listBatches", { limit: 1 })).batches;
    expect(await pool.ok(["replay", `${id}.1`, "--to", "again"], { cwd })).toContain("x is 5");
  });

  test("M2: 1,000 calls have 1,000 streams, whatever the packing; a rerun repeats; a fixed seed is warned of", async () => {
    const draw = {
      "draw.m":
        "function [u, n, seen] = draw(k)\npersistent count; global total;\ncount(end+1) = 1; total(end+1) = 1;\nu = rand; n = randn; seen = numel(count) + numel(total);\nend\n",
    };
    const many = await run(draw, "draw.m", "--jobs", "1000", "--seed", "9");
    expect([many.code, many.rows?.length], many.stderr).toEqual([0, 1_000]);
    for (const column of ["u", "n"]) expect(new Set(many.rows.map((row) => row[column])).size).toBe(1_000);
    expect(many.rows.every(({ index, seen }, at) => index === `${at + 1}` && seen === "2")).toBe(true);
    expect((await pool.api.call("listBatches", {})).batches[0].size).toBe(4);

    const few = await run(draw, "draw.m", "--jobs", "7", "--seed", "9");
    expect(few.rows).toEqual(many.rows.slice(0, 7));
    const [{ id, matlabRun }] = (await pool.api.call("listBatches", {})).batches;
    await pool.ok(["rerun", `${id}.6`]);
    await pool.ok(["results", String(matlabRun)], { cwd: few.cwd });
    expect(rowsOfCsv(textIn(few.cwd, "results.csv"))).toEqual(few.rows);

    const fixed = await run(
      { "same.m": "function u = same(k)\n\nrng(1);\nu = rand;\nend\n" },
      "same.m",
      "--jobs",
      "4",
      "--pack",
      "4",
    );
    expect(fixed.stderr).toMatch(
      /same\.m:3: rng replaces[^]*4 calls with different random streams gave identical outputs/,
    );
  });

  test("M5: numbered files that start at another number are refused, and otherwise each call of a script sees its own", async () => {
    const files = {
      "job.m": "clear all\nvalue = load('input.txt') + load('base.txt');\nsave('-ascii', 'out.txt', 'value');\n",
      "base.txt": "100",
      "input1.txt": "1",
      "input2.txt": "2",
      "input3.txt": "3",
    };
    const before = (await pool.api.call("listBatches", {})).batches.length;
    const refused = await run(files, "job.m", "--indexed", "input.txt", "--jobs", "3", "--first-index", "0");
    expect(refused.stderr).toContain("input0.txt is missing, and input3.txt would go unused. Count from 1 instead.");
    expect((await pool.api.call("listBatches", {})).batches).toHaveLength(before);
    const { rows, cwd, stderr } = await run(files, "job.m", "--indexed", "input.txt", "--pack", "2");
    expect(
      rows?.map(({ value }) => value),
      stderr,
    ).toEqual(["101", "102", "103"]);
    expect([1, 2, 3].map((index) => Number(textIn(cwd, `call-${index}`, "out.txt")))).toEqual([101, 102, 103]);
  });

  test("a call that fails names its file and line, and the others of its job keep their results", async () => {
    const files = {
      "f.m": "function y = f(k)\ny = inner(k);\nend\n",
      "lib/inner.m": "function y = inner(k)\nv = [10 20];\ny = v(k);\nend\n",
    };
    const { code, stderr, rows } = await run(files, "f.m", "--jobs", "3", "--pack", "3", "--subfolders");
    expect([code, rows.map(({ y }) => y)]).toEqual([1, ["10", "20", ""]]);
    expect(stderr).toMatch(/Call 3: inner\.m:3: .*out of bound/);
  });

  test("packed calls share nothing through private code, the driver hides no name, and a few failures pause nothing", async () => {
    const counter = (name) => `function n = ${name}\npersistent seen; seen(end+1) = 1; n = numel(seen);\nend\n`;
    const files = {
      "plan.m": "function y = plan(k)\ny = hidden() + report();\nassert(mod(k, 2) == 1);\nend\n",
      "private/hidden.m": counter("hidden"),
      "report.m": counter("report"),
    };
    const { rows, stderr } = await run(files, "plan.m", "--jobs", "66", "--pack", "3");
    expect(
      rows?.map(({ y }) => y),
      stderr,
    ).toEqual(Array(33).fill(["2", ""]).flat());
  });

  test("short calls that only compute share a process, until one leaves something behind, crashes or fails", async () => {
    const model = `function [process, found, draw] = model(k)
found = numel(who('global')) + numel(getenv('LEFT')) + exist('left.txt', 'file') + numel(lasterr()) + numel(lastwarn());
found = found + strcmp(warning('query', 'my:own').state, 'off');
process = getpid();
draw = rand();
try, error('caught'); catch, end
switch k
  case 4, global kept; kept = 1;
  case 8, feval(['set' 'env'], 'LEFT', 'yes');
  case 12, dlmwrite('left.txt', k);
  case 16, warning('off', 'my:own');
  case 20, kill(getpid(), 11); pause(5);
  case 24, error('failed');
  case 26, warning('given'); rand('seed', 1);
end
end
`;
    const files = { "model.m": model };
    const { rows, stderr, cwd } = await run(files, "model.m", "--jobs", "28", "--pack", "28", "--seed", "5");
    const failed = rows?.filter(({ status }) => status === "failed").map(({ index, error }) => [index, error]);
    expect(failed, stderr).toEqual([
      ["20", expect.stringMatching(/crashed, with signal 11/)],
      ["24", expect.stringMatching(/model\.m:\d+: failed/)],
    ]);
    const good = rows.filter(({ status }) => status === "succeeded");
    expect(good.map(({ found }) => found)).toEqual(Array(26).fill("0"));
    expect(new Set(good.map(({ process }) => process)).size).toBeLessThan(20);
    expect(textIn(cwd, "call-12", "left.txt")).toBe("12\n");
    const draws = await octave(
      "for k = setdiff(1:28, [20 24]), gleaner_stream(5, k); printf('%.17g ', rand()); end",
      cwd,
    );
    expect(good.map(({ draw }) => Number(draw))).toEqual(draws.trim().split(" ").map(Number));
  });

  const EXAMPLES = [
    [
      "dose-response",
      ["dose_response.m", "--set", "dose=0:2:4", "--set", "cells=20000", "--jobs", "2"],
      "dose_response(r.dose, r.cells)",
      "survival, mean_lesions",
    ],
    [
      "genome-scan",
      ["scan_part.m", "--jobs", "4", "--set", "markers=400", "--collate", "merge_scan.m"],
      "scan_part(r.index, r.markers)",
      "best_marker, best_score, scores",
    ],
    [
      "farm-epidemic",
      ["farm_epidemic.m", "--set", "days_to_cull=2", "--set", "farms=200", "--set", "save_seconds=0", "--jobs", "2"],
      "farm_epidemic(r.days_to_cull, r.farms)",
      "farms_hit, last_day",
    ],
  ];

  test.each(EXAMPLES)(
    "%s gives what a serial run gives, with a PC evicted on the way",
    async (name, args, call, outputs) => {
      const cwd = pool.project({});
      cpSync(join(ROOT, "examples", name), cwd, { recursive: true });
      // The second call waits at a gate, so that the eviction surely falls in the middle of a job.
      const gate = await Gate.start();
      const wait = `if strcmp(getenv('GLEANER_CALL'), '2'), system('bash wait.sh'); end`;
      writeFiles(cwd, { "wait.sh": gate.wait, [args[0]]: textIn(cwd, args[0]).replace("\n", () => `\n${wait}\n`) });
      const { run: id } = await pool.json(["matlab", ...args, "--seed", "3", "--pack", "2"], {
        cwd,
      });
      const batch = (await pool.api.call("getMatlabRun", { run: id })).batches.calls;
      const happenings = async () =>
        (await pool.api.call("listEvents", { batch, index: 0, limit: 1_000 })).events.map(({ what }) => what.kind);
      await expect.poll(() => gate.waiting).toHaveLength(1);
      if (name === "farm-epidemic") await expect.poll(happenings).toContain("checkpointed");
      const { machine } = await pool.api.call("getJob", { job: `${batch}.0` });
      await pool.api.call("setMachine", { machine, admin: "disabled" });
      await expect.poll(happenings).toContain("interrupted");
      gate.open();
      await pool.api.call("setMachine", { machine, admin: "enabled" });
      await pool.ok(["results", String(id)], { cwd });

      const saved = outputs.replace(/\w+/g, "r.$&");
      const serial = `load results.mat; for r = results'; gleaner_stream(r.seed, r.index); [${outputs}] = ${call}; printf('%d', isequal({${outputs}}, {${saved}})); end`;
      expect(await octave(serial, cwd)).toMatch(/^1{2,}$/);
      if (name === "genome-scan")
        expect(rowsOfCsv(textIn(cwd, "hits.csv")).map(({ marker }) => marker)).toEqual(["42", "137"]);
    },
  );
});

describe.skipIf(lacks("octave-cli"))("on stand-ins for MATLAB (needs octave-cli)", () => {
  let newer;
  sharedPool(async (started) => {
    pool = started;
    newer = standInMatlab(pool.folder, "R2022b", { licensed: true });
    await pool.agent("old", { args: ["--share", standInMatlab(pool.folder, "R2018b").folder] });
    await pool.agent("new", { cpus: 4, args: ["--share", newer.folder] });
  });

  test.each(["matlab", "compile"])("M1: add(2, 3) is 5 with the runtime %s", async (runtime) => {
    const { rows, stderr } = await run(ADD, "add.m", "--set", "a=2", "--set", "b=3", "--runtime", runtime);
    expect(rows, stderr).toMatchObject([{ total: "5" }]);
    const [{ id }] = (await pool.api.call("listBatches", {})).batches;
    expect((await pool.api.call("getJob", { job: `${id}.0` })).ad.ConcurrencyLimits).toBe(
      runtime === "matlab" ? "matlab" : undefined,
    );
  });

  test("M3, M4: a standalone program runs only on its own release, each job with its own cache", async () => {
    const files = (release) => ({
      model: `${newer.program}printf '[%s]' "$@" "$GLEANER_SEED" > args.txt\n`,
      "readme.txt": `Verify that version 9.13 (${release}) of the MATLAB Runtime is installed.`,
    });
    const { code, stderr, cwd } = await run(
      files("R2022b"),
      "model",
      "--set",
      "x=1:4",
      "--set",
      "note='$HOME; \"a\"'",
      "--seed",
      "8",
    );
    expect([code, textIn(cwd, "job-3", "args.txt")], stderr).toEqual([0, '[4][$HOME; "a"][8]']);
    const [{ id }] = (await pool.api.call("listBatches", {})).batches;
    expect((await pool.api.call("listJobs", { batch: id })).jobs.map(({ machine }) => machine)).toEqual(
      Array(4).fill("new"),
    );
    expect(
      new Set(
        (await pool.api.call("listOutputs", { batch: id })).outputs
          .filter(({ role }) => role === "stdout")
          .map(({ hash }) => hash),
      ).size,
    ).toBe(4);
    await pool.ok(["rerun", String(id), "--calls", "3", "--set", "note='new'", "--wait"], { cwd });
    expect([textIn(cwd, "job-2", "args.txt"), textIn(cwd, "results.csv")]).toEqual([
      "[3][new][8]",
      expect.stringMatching(/a""",8,succeeded,,1\n3,3,new,8,succeeded,,2\n/),
    ]);
    expect((await run(files("R2024a"), "model", "--jobs", "1")).stderr).toContain(
      "No Linux machine has the MATLAB Runtime of R2024a",
    );
  });

  test("B7: a missing and an empty output are flagged, and one command reruns just those", async () => {
    const gate = await Gate.start();
    gate.open();
    const script = `${gate.wait}; case $1 in 3) ;; 7) : > out$1.csv;; *) echo $1 > out$1.csv;; esac`;
    const { id, batch, stderr } = await pool.run(bashJob(script, "arguments = $(Process)", "queue 10"));
    expect(stderr).toContain(
      `${id}.3 succeeded, but unlike the others did not write out#.csv.\n${id}.7 succeeded, but unlike the others left out#.csv empty.`,
    );
    await expect
      .poll(async () =>
        (await pool.api.call("getSafeguards", { batch })).history.filter(({ safeguard }) => safeguard === "results"),
      )
      .toHaveLength(2);
    gate.arrivals.length = 0;
    await pool.ok(["rerun", id]);
    await pool.cli(["wait", id]);
    expect([...new Set(gate.arrivals)].sort()).toEqual([`${id}.3`, `${id}.7`]);
  });

  /** Restarts the portal from a copy of its package, in which the driver has one more line. */
  async function upgradeDriver() {
    const copy = pool.project({});
    const copied = ["dist", "public"];
    for (const name of readdirSync(ROOT))
      if (copied.includes(name)) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
      else symlinkSync(join(ROOT, name), join(copy, name));
    appendFileSync(join(copy, "public", "matlab", "gleaner_main.m"), "% A later version.\n");
    const command = pool.portal.child.spawnargs.map((word) => word.replace(CLI_FILE, join(copy, "dist", "gleaner.js")));
    await pool.portal.kill();
    pool.portal = pool.spawn([...command, "--port", new URL(pool.url).port]);
    await pool.portal.says(/running at/);
  }

  test("after an upgrade that changes the driver, a run is compiled again before it collates", async () => {
    const source = "function total = add(a)\ntotal = 1;\nif isstruct(a), dlmwrite('n.txt', numel(a)); end\nend";
    await run({ "add.m": source }, "add.m", "--jobs", "2", "--collate", "add.m", "--runtime", "compile");
    const [{ matlabRun }] = (await pool.api.call("listBatches", {})).batches;
    const stagesOfRun = async () => (await pool.api.call("getMatlabRun", { run: matlabRun })).batches;
    const before = await stagesOfRun();
    await upgradeDriver();
    await pool.ok(["rerun", `${before.calls}.0`]);
    const cwd = pool.project({});
    await pool.ok(["results", String(matlabRun)], { cwd });
    const after = await stagesOfRun();
    expect([after.compile > before.collate, after.collate > after.compile]).toEqual([true, true]);
    expect(textIn(cwd, "n.txt")).toBe("2\n");
  });
});
