import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, lstatSync, readdirSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { sharedPool } from "./testing/fixtures";
import { textIn, writeFiles } from "./testing/folders";
import { Gate } from "./testing/gate";
import { lacks } from "./testing/optional";
import { GLEANER } from "./testing/pool";
import { Running } from "./testing/running";

let pool;
sharedPool(async (started) => {
  pool = started;
  await pool.agent("pc", { cpus: 4 });
});

const IN_SHELL = GLEANER.join(" ");
const latestBatch = async () => Math.max(...(await pool.api.call("listBatches", {})).batches.map(({ id }) => id));
const inBash = (line, cwd) => new Running(["bash", "-c", line], { cwd, env: pool.environment() }).ended;
const AWKWARD = [
  "two words",
  "it's",
  'a"b',
  "$(Process) $HOME `id`",
  "; touch x",
  " padded ",
  "",
  "a\nb",
  "é,\\",
  "-n",
  ";",
  ">",
  "|",
];

describe("run", () => {
  test("it sends the files that the line names, and gives back the output, the files and the code", async () => {
    const top = pool.project({
      "work/fit.py": `import sys, os
data, table, result = sys.argv[1], sys.argv[2].split("=")[1], sys.argv[3]
print(open(data).read(), open(table).read(), sorted(os.listdir(".")), os.environ["SEED"])
print("careful", file=sys.stderr)
open(result, "w").write("fitted"); open(sys.argv[4], "w").write("far")
open(os.path.join(os.path.dirname(table), "stray"), "w").close()
sys.exit(3)`,
      "work/data/a, b.csv": "1",
      "work/data/other.csv": "not named",
      "work/results/old.txt": "not named",
      "work/secret.txt": "not named",
      "table.txt": "2",
    });
    const cwd = join(top, "work");
    const line = [
      "python",
      "fit.py",
      "data/a, b.csv",
      "--table=../table.txt",
      join(cwd, "results/new.txt"),
      "../far.txt",
    ];
    expect(await pool.cli(["run", "--env", "SEED=4 2", "--", ...line], { cwd })).toEqual({
      code: 3,
      stdout: "1 2 ['data', 'fit.py', 'gleaner-outside-1', 'results'] 4 2\n",
      stderr: "careful\n",
    });
    expect([textIn(cwd, "results/new.txt"), textIn(top, "far.txt")]).toEqual(["fitted", "far"]);
    expect([existsSync(join(top, "stray")), existsSync(join(cwd, "gleaner-outside-1/stray"))]).toEqual([false, true]);
  });

  test("every argument arrives as it was typed, and a program keeps its folder", async () => {
    const cwd = pool.project({ "bin/show": '#!/bin/sh\ntest -f bin/show && printf "[%s]" "$@"' });
    const { stdout, stderr } = await pool.cli(["run", "bin/show", "{}", "/etc/passwd", ...AWKWARD], { cwd });
    expect(stdout, stderr).toBe(["{}", "/etc/passwd", ...AWKWARD].map((word) => `[${word}]`).join(""));
  });

  test("nothing here is lost to a file that comes back, and a sent file keeps its mode and its link", async () => {
    const names = ["unsent", "edited", "private", "target", "emptied"];
    const cwd = pool.project(Object.fromEntries(names.map((name) => [name, "old\n"])));
    chmodSync(join(cwd, "private"), 0o600);
    symlinkSync("target", join(cwd, "link"));
    const gate = await Gate.start();
    const line = `echo begun; ${gate.wait}; echo new | tee -a un$()sent edited private link > emptied`;
    const running = pool.start(["run", line], { cwd });
    await running.says(/begun/);
    writeFiles(cwd, { edited: "mine\n" });
    gate.open();
    expect((await running.ended).stderr).toMatch(/is kept as .*unsent.~1~/);
    expect(Object.fromEntries(readdirSync(cwd).map((name) => [name, textIn(cwd, name)]))).toEqual({
      ...Object.fromEntries(["edited", "private", "target", "link"].map((name) => [name, "old\nnew\n"])),
      unsent: "new\n",
      emptied: "new\n",
      "unsent.~1~": "old\n",
      "edited.~1~": "mine\n",
    });
    expect(lstatSync(join(cwd, "private")).mode & 0o777).toBe(0o600);
    expect(lstatSync(join(cwd, "link")).isSymbolicLink()).toBe(true);
    renameSync(join(cwd, "unsent.~1~"), join(cwd, "unsent"));
    await pool.ok(["fetch", String(await latestBatch())], { cwd });
    expect([textIn(cwd, "unsent"), textIn(cwd, "unsent.~1~")]).toEqual(["new\n", "old\n"]);
  });

  test("a shell's line finds its patterns' files, a path that comes back in, and python", async () => {
    const top = pool.project({ "work/a b.csv": "1", "work/c.csv": "2", "work/d": "3", "work/e": "", "far/f.csv": "4" });
    const line = `cat *.csv ../work/d ../far/*.csv; echo $((2 * 3)) '*'; ls | python -c 'print(len(list(open(0))))'`;
    expect(await pool.ok(["run", line], { cwd: join(top, "work") })).toBe("12346 *\n4\n");
  });

  test("standard input reaches the job, and a long binary output comes back whole", async () => {
    const cwd = pool.project({ "in.txt": "b\na\n" });
    const { stdout, stderr } = await inBash(
      `cat in.txt | ${IN_SHELL} run -- sort; ${IN_SHELL} run 'sort -r | head -1' < in.txt
      head -c 700000 /dev/urandom > big; ${IN_SHELL} run -- 'cat big; sleep 0.5; cat big' | cmp - <(cat big big) && echo same`,
      cwd,
    );
    expect(stdout, stderr).toBe("a\nb\nb\nsame\n");
  });

  test("output shows as it comes, and only once, through an eviction and a restart of the portal", async () => {
    const gate = await Gate.start();
    const script = `echo first; echo $RANDOM$RANDOM >&2; ${gate.wait}; echo second`;
    const running = pool.start(["run", "--", "bash", "-c", script]);
    await running.says(/first\n[^]*\d\n/);
    await pool.api.call("setMachine", { machine: "pc", admin: "disabled" });
    await expect.poll(() => gate.waiting).toEqual([]);
    await pool.portal.kill("SIGKILL");
    await pool.serve();
    await pool.api.call("setMachine", { machine: "pc", admin: "enabled" });
    gate.open();
    const { code, stdout, stderr } = await running.ended;
    expect([code, stdout]).toEqual([0, "first\nsecond\n"]);
    expect(stderr).toMatch(/has printed something else. Its standard error follows from its start.\n\d+\n$/);
  });

  test("a mistake is named, with its remedy", async () => {
    const cwd = pool.project({ "fit.py": "import helpers", "helpers.py": "print('found')" });
    const run = (...words) => pool.cli(["run", ...words], { cwd });
    expect(await run("fit.py")).toMatchObject({ code: 1, stderr: expect.stringContaining("add: --input helpers.py") });
    expect((await run("--input", "helpers.py", "fit.py")).stdout).toBe("found\n");
    expect(await run("no-such-program")).toMatchObject({
      code: 125,
      stderr: expect.stringContaining("no-such-program"),
    });
    expect((await run("--", "sh", "-c", "kill -9 $$")).code).toBe(137);
    const before = await latestBatch();
    for (const [words, message] of [
      [["./missing"], "There is no ./missing here"],
      [["--input", "gone", "true"], "there is no gone"],
      [["--memory", "4", "true"], "Give a size with its unit"],
      [["--software", "environment.yml", "true"], "environment.yml"],
      [["--dataset", "nowhere", "true"], "nowhere"],
    ])
      expect(await run(...words)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
    expect(await latestBatch()).toBe(before);
  });

  test.skipIf(lacks("script")).each([
    ["c", { cancelled: 1 }],
    ["l", { active: 1 }],
  ])("Ctrl+C asks what to do, and takes %s for an answer (needs script)", async (answer, counts) => {
    const env = { ...process.env, ...pool.environment() };
    const child = spawn("script", ["-qec", `exec ${IN_SHELL} run 'echo begun; sleep 600'`, "/dev/null"], {
      env,
      cwd: pool.folder,
    });
    let screen = "";
    child.stdout.on("data", (text) => (screen += text));
    await expect.poll(() => screen).toContain("begun");
    child.stdin.write("\x03");
    await expect.poll(() => screen).toContain("Cancel the job (c), leave it running (l)");
    child.stdin.write(`${answer}\r`);
    await once(child, "close");
    const batch = await latestBatch();
    expect(await pool.counts(batch)).toMatchObject(counts);
    await pool.api.call("cancelBatch", { batch });
  });
});

describe("map", () => {
  test("outputs come in the values' order, whichever job ends first", async () => {
    const gate = await Gate.start();
    const running = pool.start(["map", `if [ {} = b ]; then ${gate.wait}; fi; echo {#} {}`, ":::", "a", "b", "c", "d"]);
    await running.says(/1 a/);
    const batch = await latestBatch();
    await expect.poll(async () => (await pool.counts(batch)).succeeded).toBe(3);
    expect(running.stdout).toBe("1 a\n");
    gate.open();
    expect(await running.ended).toEqual({ code: 0, stdout: "1 a\n2 b\n3 c\n4 d\n", stderr: "" });
  });

  test.each([
    [["printf", "[%s]"]],
    [["printf [%s] {}"]],
    [[`printf %s "[{}]"`]],
    [["printf %s '[{}]'"]],
    [["printf [%s] {} | cat"]],
  ])("a value is never read as a command: %j", async (command) => {
    const { stdout, stderr } = await pool.cli(["map", ...command, ":::", ...AWKWARD], { cwd: pool.project({}) });
    expect(stdout, stderr).toBe(AWKWARD.map((value) => `[${value}]`).join(""));
  });

  test("a job gets its own file and those named after it, and a corrected batch runs again", async () => {
    const top = pool.project({
      "work/count.sh": '#!/bin/sh\ncat "$1" "$2"; ls data | wc -l; test "$1" != data/b.csv',
      "work/data/a.csv": "A",
      "work/data/a.idx": "a",
      "work/data/b.csv": "B",
      "work/data/b.idx": "b",
      "work/out/keep": "",
      "far/c.csv": "C",
    });
    const cwd = join(top, "work");
    const first = await pool.cli(["map", "./count.sh {} {.}.idx > out/{/.}.txt", ":::", "data/a.csv", "data/b.csv"], {
      cwd,
    });
    const batch = await latestBatch();
    expect(first).toMatchObject({ code: 1, stderr: expect.stringContaining(`gleaner rerun ${batch} --wait`) });
    expect(textIn(cwd, "out/a.txt")).toBe("Aa2\n");
    writeFiles(cwd, { "count.sh": "#!/bin/sh\necho mended" });
    await pool.ok(["rerun", String(batch), "--wait"], { cwd });
    expect([textIn(cwd, "out/a.txt"), textIn(cwd, "out/b.txt")]).toEqual(["Aa2\n", "mended\n"]);
    await pool.ok(["fetch", String(batch), "--to", "all"], { cwd });
    expect(textIn(cwd, "all/jobs.csv")).toMatch(/^\W?job,state,revision,value,(?!.*gleaner_own)/);

    await pool.ok(["map", "cp", "{}", "{.}.bak", ":::", "../far/c.csv"], { cwd });
    expect(textIn(top, "far/c.bak")).toBe("C");
  });

  test("a pattern may have the value in it, and jobs cannot all add to one file", async () => {
    const cwd = pool.project({ "a-1": "1", "a-2": "2", "b-1": "3" });
    expect(await pool.ok(["map", "cat {}-*", ":::", "a", "b"], { cwd })).toBe("123");
    expect(await pool.cli(["map", "echo {} >> all.txt", ":::", "a", "b"], { cwd })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("cannot all add to all.txt"),
    });
  });

  test("lists are combined or paired, and may come from a file as Notepad saves it", async () => {
    const cwd = pool.project({ "list.txt": "\ufeffx \r\n\r\ny\r\n" });
    const words = ["echo", "{3}{1}-{2}", "[0-9]{4}", ":::", "1", "2", ":::+", "a", "b", "::::", "list.txt"];
    expect(await pool.ok(["map", ...words], { cwd })).toBe(["x1-a", "y1-a", "x2-b", "y2-b", ""].join(" [0-9]{4}\n"));
    expect(await pool.ok(["map", "echo"], { cwd, input: "p\nq" })).toBe("p\nq\n");
    const many = Array.from({ length: 100 }, (_, at) => String(at));
    const tooMany = await pool.cli(["map", "echo", ...[1, 2, 3].flatMap(() => [":::", ...many])]);
    expect(tooMany.stderr).toContain("That makes 1,000,000 jobs");
  });
});

describe("the file that the portal serves", () => {
  let folder;
  const inFolder = (line) => inBash(`PATH=${folder}:$PATH; ${line}`, folder);
  beforeAll(async () => {
    const file = await (await fetch(`${pool.url}/cli/gleaner.cjs`)).text();
    folder = pool.project({ gleaner: file, "job.sub": "executable = /bin/echo\narguments = hi\noutput = out\nqueue" });
  });

  test("it has every user's command, with the packages that it loads late, and no admin's", async () => {
    const { stdout, stderr } = await inFolder(`set -e
      gleaner submit job.sub --dry-run --append 'cron_minute = 5'; gleaner eval 'regexp("a+", "caat")'
      batch=$(gleaner submit job.sub --wait --json | tr -dc 0-9, | cut -d, -f1); cat out
      gleaner shims bin > /dev/null; bin/condor_history $batch -af ExitCode; gleaner replay $batch.0 --to again
      echo 'dependencies: [' > environment.yml; gleaner run --software environment.yml true || gleaner room`);
    expect(stdout, stderr).toBe("0: /bin/echo hi\n1 job would be queued.\ntrue\nhi\n0\nhi\n");
    expect(stderr).toMatch(/environment.yml:\d[^]*The commands for admins are in Gleaner's package/);
  });

  test("Bash completes commands, options and their choices", async () => {
    const completing = (...words) =>
      `COMP_WORDS=(gleaner ${words.join(" ")}); COMP_CWORD=${words.length}; _gleaner; echo "\${COMPREPLY[*]}"`;
    const lines = [["re"], ["data", "p"], ["map", "--so"], ["run", "--system", "''"], ["submit", "''"]];
    const { stdout } = await inFolder(
      `eval "$(gleaner completion bash)"; ${lines.map((line) => completing(...line)).join("; ")}`,
    );
    expect(stdout).toBe("results replay release rerun\nput\n--software\nlinux windows\n\n");
  });
});
