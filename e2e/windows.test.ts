import { userInfo } from "node:os";
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { findProgram } from "../scripts/programs.mjs";
import { PREFIX } from "../scripts/conda-channel";
import { Mirror } from "./testing/channel";
import { textIn, writeFiles } from "./testing/folders";
import { Gate } from "./testing/gate";
import { lacks } from "./testing/optional";
import { TestPool } from "./testing/pool";
import { Wine } from "./testing/wine";

const SIX = ["2030-01-02 03:04", "it's", 'a"b', "f(1,2*3)", "C:\\my dir\\", ""];
const SIX_AS_TYPED = `'2030-01-02 03:04' 'it''s' a""b f(1,2*3) 'C:\\my dir\\' ''`;
const SHOW_ARGUMENTS = "console.log(JSON.stringify(process.argv.slice(2)))";
/** This machine's own load is no concern of the tests. */
const QUICKLY_IDLE = ["--idle-minutes", "0.05", "--max-load", "1000"];

const submitFile = (lines) => `output = out\nerror = err\nrequest_memory = 512\n${lines}\nqueue\n`;

/** A job for the Node that the agent runs on. */
const nodeJob = (script, lines = "") => ({
  "job.js": script,
  "job.sub": submitFile(
    `executable = node\ntransfer_executable = false\narguments = job.js\ntransfer_input_files = job.js\n${lines}`,
  ),
});

/** A script that waits at the gate, and then runs `after`. */
const atGate = (gate, after = "") => `
  const gate = require("net").connect(${gate.address.port}, "${gate.address.host}");
  gate.write(process.env.GLEANER_JOB_ID);
  gate.on("data", () => { ${after} });`;

/** The job's program starts a child, which starts a detached grandchild and exits. Program and grandchild wait at the gate. */
const treeJob = (gate, grandchild = atGate(gate), own = atGate(gate)) =>
  nodeJob(`
    const start = (role, options) => require("child_process").spawn(process.execPath, [__filename, role], options);
    if (process.argv[2] === "grandchild") { ${grandchild} }
    else if (process.argv[2] === "child") start("grandchild", { detached: true, stdio: "ignore" }).unref();
    else start("child", { stdio: "ignore" }).on("exit", () => { ${own} });`);

describe.skipIf(lacks("wine", "wine64", "node.exe", "Xvfb", "xdotool"))(
  "the bundle on Windows (needs wine, node.exe, Xvfb and xdotool)",
  () => {
    let pool, wine, agent;

    beforeAll(async () => {
      pool = await TestPool.start();
      wine = await Wine.start(pool);
      // Wine hears of the mouse only while it is over a window.
      wine.spawn("notepad");
      writeFiles(join(wine.driveC, "Program Files", "MATLAB"), { "R2024a/bin/mcc.bat": "" });
      agent = await wine.agent("pc", { args: ["--max-processes", "12"] });
    });
    afterAll(async () => {
      await wine?.stop();
      await pool?.close();
    });

    const setRoom = (...flags) => pool.ok(["room", "set", "lab", "--policy", ...flags]);
    const firstAttemptOf = async (id) => (await pool.api.call("getJob", { job: `${id}.0` })).attempts[0];
    const machineAd = async (name) => (await pool.json(["status"])).find(({ Machine }) => Machine === name);

    async function outputOf(files) {
      const { cwd, code, stderr } = await pool.run(files);
      expect(code, stderr).toBe(0);
      return textIn(cwd, "out");
    }

    async function whileMouseMoves(check) {
      await expect.poll(() => wine.display.moveMouse().then(check)).toBe(true);
    }

    test("a running job's files can be read, and a shell is refused with the cause", async () => {
      const { id } = await pool.submit(
        nodeJob('fs = require("fs"); fs.mkdirSync("d"); setInterval(() => fs.appendFileSync("d/log", "x"), 20)'),
      );
      onTestFinished(() => pool.ok(["rm", id]));
      const read = (path) =>
        pool.api.call("readRunningFiles", { job: `${id}.0`, path }).catch(({ message }) => message);
      await expect.poll(() => read("d")).toMatchObject({ entries: [{ name: "log", kind: "file" }] });
      const { sizeBytes } = await read("d/log");
      await expect.poll(async () => (await read("d/log")).sizeBytes).toBeGreaterThan(sizeBytes);
      for (const path of ["d\\..\\..\\stdout", "d\\log", "d/log:stream", "NUL"])
        expect(await read(path)).toContain("is not a path");
      expect((await pool.cli(["shell", id])).stderr).toContain("cannot open a shell in a job: that takes Linux");
    });

    test("enrols as a Windows machine, and says that it cannot isolate", async () => {
      const ad = await machineAd("pc");

      expect(ad).toMatchObject({ OpSys: "WINDOWS", OpSysAndVer: "WINDOWS1000", Arch: "X86_64", Isolation: "none" });
      expect(ad).toMatchObject({ SensorFault: null, HasMatlabCompiler: true });
      expect(agent.stdout).toContain("only those of admin will run");
      expect(await wine.cli("run", "--portal", pool.url, "--dir", agent.folder)).toMatchObject({
        stdout: expect.stringContaining("Another agent is already using"),
      });
    });

    test("a job gets a read-only copy of a data set, and what it does there stays with it", async () => {
      await pool.ok(["data", "put", "maps", pool.project({ "a.txt": "one", "deep/b.txt": "two" })]);
      const script = `const fs = require("fs");
        const isReadOnly = (fs.statSync("maps/a.txt").mode & 0o222) === 0;
        console.log(fs.readFileSync("maps/a.txt") + fs.readFileSync("maps/deep/b.txt"), isReadOnly);
        fs.chmodSync("maps/a.txt", 0o666);
        fs.writeFileSync("maps/a.txt", "changed");`;
      for (let run = 0; run < 2; run++) {
        const { cwd } = await pool.run(nodeJob(script, "datasets = maps"));
        expect([textIn(cwd, "out").trim(), existsSync(join(cwd, "maps"))]).toEqual(["onetwo true", false]);
      }
    });

    test.skipIf(lacks("micromamba.exe", "ucrtbase.dll", "bzip2"))(
      "software is built with the portal's micromamba, and moved into a read-only folder (needs micromamba.exe, ucrtbase.dll and bzip2)",
      async () => {
        const mirror = await Mirror.start(join(pool.folder, "mirror"));
        onTestFinished(() => mirror.close());
        mirror.conda("greeter", "1.0", {
          "Library/bin/greet.cmd": `@node "${PREFIX}/share/greet.js"\r\n`,
          "share/greet.js": `console.log(require("fs").statSync(__filename).mode & 0o222, process.env.GREETER_DATA === __dirname)`,
          "etc/conda/activate.d/greeter.bat": '@set "GREETER_DATA=%CONDA_PREFIX%\\share"\r\n',
        });
        await wine.prepareForMicromamba();
        cpSync(findProgram("micromamba.exe"), join(pool.data, "micromamba", "win-64", "micromamba.exe"));
        await pool.api.call("setRules", { softwareSources: mirror.sources });
        const lines = "executable = greet\ntransfer_executable = false\nsoftware = environment.yml";
        const files = { "job.sub": submitFile(lines), "environment.yml": "dependencies: [greeter]" };
        expect((await outputOf(files)).trim()).toBe("0 true");
      },
    );

    test("S2: six arguments reach an .exe intact", async () => {
      const lines = `executable = my node.exe\ntransfer_input_files = show.js\narguments = "show.js ${SIX_AS_TYPED} 5%PATH%&^"`;
      const files = { "my node.exe": readFileSync(wine.node), "show.js": SHOW_ARGUMENTS, "job.sub": submitFile(lines) };

      expect(JSON.parse(await outputOf(files))).toEqual([...SIX, "5%PATH%&^"]);
    });

    test("S2: six arguments reach a .bat intact, and none is taken for a command", async () => {
      const lines = `executable = run it.bat\ntransfer_input_files = show.js\narguments = "${SIX_AS_TYPED} 'x & echo y' a|b>c"`;
      const script = "@echo off\r\necho [%~1] [%~2] [%~4] [%~6]\r\nnode show.js %*\r\n";

      const output = await outputOf({ "run it.bat": script, "show.js": SHOW_ARGUMENTS, "job.sub": submitFile(lines) });

      const [own, passedOn, ...rest] = output.trim().split(/\r?\n/);
      expect(own).toBe("[2030-01-02 03:04] [it's] [f(1,2*3)] []");
      expect([JSON.parse(passedOn), rest]).toEqual([[...SIX, "x & echo y", "a|b>c"], []]);
    });

    test("a job has its streams, a clean environment and idle priority, and its outputs come back", async () => {
      const script = `const fs = require("fs");
        fs.mkdirSync("made/locked", { recursive: true });
        fs.writeFileSync("made/locked/caf\u00e9", fs.readFileSync(0));
        for (const path of ["made/locked/caf\u00e9", "made/locked", "made"]) fs.chmodSync(path, 0o444);
        fs.linkSync("job.js", "made/hard");
        console.log(JSON.stringify({ ...process.env, cwd: process.cwd(), priority: require("os").getPriority() }));
        console.error("a warning");
        process.exit(3);`;
      const lines = 'input = in.txt\ngetenv = PATH\nenvironment = "temp=mine"\ntransfer_output_files = made';

      const { cwd, stderr } = await pool.run({ ...nodeJob(script, lines), "in.txt": "a\r\nb\n" });

      const seen = JSON.parse(textIn(cwd, "out"));
      expect(stderr).toMatch(/Exited with code 3/);
      expect([textIn(cwd, "err"), textIn(cwd, "made/locked/caf\u00e9")]).toEqual(["a warning\n", "a\r\nb\n"]);
      expect(seen).toMatchObject({
        priority: 19,
        _CONDOR_SCRATCH_DIR: seen.cwd,
        temp: "mine",
        SystemRoot: "C:\\windows",
      });
      expect(seen.USERPROFILE).toBe(seen.cwd.replace(/work$/, "temp"));
      expect(seen.PATH).toMatch(/^[^/]*C:\\windows\\System32;[^/]*$/i);
      expect(Object.keys(seen).filter((name) => /^(TEMP|GLEANER_SLEEP_COMMAND|USERNAME)$/.test(name))).toEqual([]);
      expect(existsSync(join(cwd, "made/hard"))).toBe(false);
      // O8
      await expect.poll(() => readdirSync(join(agent.folder, "attempts"))).toEqual([]);
    });

    test("a job has AppData and MATLAB's preferences, and may write anywhere in its output, which starts at the end", async () => {
      const script = `const fs = require("fs");
        const folders = ["APPDATA", "LOCALAPPDATA", "MATLAB_PREFDIR"].map((name) => process.env[name]);
        fs.writeSync(2, folders.filter(fs.existsSync).join().replaceAll(process.env.USERPROFILE, ""));
        fs.writeSync(2, "F", 0);`;
      const before = '+PreCmd = "before.bat"\ntransfer_input_files = job.js, before.bat';

      const { cwd, code, stderr } = await pool.run({ ...nodeJob(script, before), "before.bat": "@echo first\r\n" });

      expect(code, stderr).toBe(0);
      expect(textIn(cwd, "err")).toBe("First\r\n\\AppData\\Roaming,\\AppData\\Local,\\AppData\\Roaming\\MATLAB");
    });

    test("a link among the outputs is skipped, and what it leads to is left alone", async () => {
      const gate = await Gate.start();
      const elsewhere = pool.project({ secret: "swordfish" });
      const { id, cwd } = await pool.submit(nodeJob(atGate(gate), "transfer_output_files = ./"));
      await expect.poll(() => gate.waiting).toHaveLength(1);
      // Wine cannot make a junction, but shows a link to a folder as one.
      symlinkSync(elsewhere, join(agent.folder, "attempts", `${id}.0.1`, "work", "junction"));
      gate.open();

      expect((await pool.cli(["wait", id], { cwd })).stderr).toContain("Links are not brought back: junction");
      // Nor can it remove such a link, so the clearing up ends there.
      await expect.poll(() => agent.stdout).toContain("Cannot remove");
      expect([readdirSync(elsewhere), existsSync(join(cwd, "junction"))]).toEqual([["secret"], false]);
    });

    test("what Windows cannot run or hold fails, with the reason", async () => {
      const bat = (lines) => `executable = a.bat\n${lines}`;
      const cases = [
        ["executable = absent.exe\ntransfer_executable = false", '"absent.exe" is not on the machine'],
        ['executable = a.sh\nrequirements = OpSys == "WINDOWS"', '"a.sh" is not a Windows program'],

        [bat("arguments = 50%"), "cannot hold % or a line break"],
        [bat("transfer_input_files = con.txt"), "CON is the name of a device"],
        [bat("transfer_input_files = data, DATA"), "differ only in letter case"],
      ];
      const files = {
        "a.bat": "",
        "a.sh": "#!/bin/sh\n",

        "con.txt": "",
        data: "",
        DATA: "",
      };

      for (const [lines, reason] of cases) {
        expect((await pool.run({ ...files, "job.sub": submitFile(lines) })).stderr).toContain(reason);
      }
    });

    test("a job that takes too much memory is stopped", async () => {
      const script = "globalThis.kept = Buffer.alloc(300e6, 1); setInterval(() => {}, 1_000);";

      const { id } = await pool.submit(nodeJob(script, "request_memory = 128\ngrow_memory = false"));

      await expect.poll(async () => (await firstAttemptOf(id))?.reason).toMatch(/of memory, with a limit of 128 MB/);
      await pool.ok(["rm", id]);
    });

    test("a job that starts too many processes is stopped", async () => {
      const script = `for (let n = 0; n < 14; n++) require("child_process").spawn(process.env.ComSpec, ["/c", "pause"]);`;

      const { stderr } = await pool.run(nodeJob(script, "request_memory = 2048"));

      expect(stderr).toContain("Tried to run more than 12 processes at once");
    });

    test("a job that outgrows its memory is given more where it runs", async () => {
      const script = "globalThis.kept = Buffer.alloc(200e6, 1); setTimeout(() => {}, 2_000);";

      const { id, code } = await pool.run(nodeJob(script, "request_memory = 128"));

      const [{ NumJobStarts, RequestMemory }] = await pool.json(["history", id]);
      expect([code, NumJobStarts, RequestMemory > 200]).toEqual([0, 1, true]);
    });

    test("O7: cancelling a job ends its detached grandchild", async () => {
      const gate = await Gate.start();
      const { id } = await pool.submit(treeJob(gate));
      await expect.poll(() => gate.waiting).toHaveLength(2);

      await pool.ok(["rm", id]);

      await expect.poll(() => gate.waiting).toEqual([]);
    });

    test.each([
      ["suspended", ["office"]],
      [
        "frozen",
        ["classroom", "--freeze-hours", "1", "--while-signed-in", "--hours", "00:00-24:00", "--days", "mon-sun"],
      ],
    ])("O1: at the mouse the whole tree is %s, and quiet lets it go on", async (state, policy) => {
      const gate = await Gate.start();
      const timing = `let [last, longest] = [Date.now(), 0];
        const note = () => { longest = Math.max(longest, Date.now() - last); last = Date.now(); };
        setInterval(note, 20);
        ${atGate(gate, "note(); require('fs').writeFileSync('longest', String(longest)); process.exit();")}`;
      const untilWritten = `setInterval(() => require("fs").statSync("longest", { throwIfNoEntry: false })?.size && process.exit(), 50)`;
      await setRoom(...policy, ...QUICKLY_IDLE);
      const { id, cwd } = await pool.submit(treeJob(gate, timing, untilWritten));
      await expect.poll(() => gate.waiting).toHaveLength(1);

      await whileMouseMoves(async () => (await firstAttemptOf(id)).state === state);
      gate.open();
      await pool.ok(["wait", id], { cwd });

      // It cannot have gone on until the three idle seconds had passed.
      expect(Number(textIn(cwd, "longest"))).toBeGreaterThan(1_000);
      expect(await pool.json(["history", id])).toMatchObject([{ NumJobStarts: 1 }]);
    });

    test("O1: in a classroom, the mouse evicts a job, which is asked to save its state first", async () => {
      const gate = await Gate.start();
      const script = `const fs = require("fs");
        if (fs.existsSync("state")) { console.log("resumed"); process.exit(); }
        process.on("SIGINT", () => { fs.writeFileSync("state", "saved"); process.exit(85); });
        ${atGate(gate)}`;
      await setRoom("classroom", ...QUICKLY_IDLE);
      // Wine delivers Ctrl+C, and not Ctrl+Break.
      const { id, cwd } = await pool.submit(nodeJob(script, "checkpoint_exit_code = 85\nkill_sig = SIGINT"));
      await expect.poll(() => gate.waiting).toHaveLength(1);

      await whileMouseMoves(() => gate.waiting.length === 0);
      gate.open();
      await pool.ok(["wait", id], { cwd });

      expect(textIn(cwd, "out")).toBe("resumed\n");
      expect(await pool.ok(["history", `${id}.0`])).toMatch(/evicted.*The owner is at the PC/);
    });

    test("the service makes the self-test's checks, and all but isolation pass", async () => {
      const { code, stdout } = await wine.cli("selftest", "--dir", agent.folder);

      expect(stdout).toContain("Testing the agent that is running");
      expect(stdout).toMatch(/^FAILED +isolation +A job was able to read .*\n +Remedy: Only the service/m);
      expect([code, stdout]).toEqual([1, expect.stringContaining("1 of 7 checks failed")]);
    });

    test("the owner's commands reach the agent, with its folder or without", async () => {
      await setRoom("dedicated");

      expect((await wine.cli("pause", "1h")).stdout).toMatch(/^Paused until \d/);
      expect((await wine.cli("status", "--dir", agent.folder)).stdout).toMatch(/^Paused[^]*Machine: pc/);
      expect((await wine.cli("resume")).stdout).toMatch(/^Available/);
      expect(await wine.cli("status", "--dir", wine.folder)).toMatchObject({ code: 1 });
    });

    test("O7: killing the agent ends its job's detached grandchild", async () => {
      const gate = await Gate.start();
      const { id } = await pool.submit(treeJob(gate));
      await expect.poll(() => gate.waiting).toHaveLength(2);

      await agent.kill("SIGKILL");

      await expect.poll(() => gate.waiting).toEqual([]);
      await pool.ok(["rm", id]);
    });

    test("O3: an agent away from the keyboard hears of input through the helper, and a silent helper is a fault", async () => {
      const gate = await Gate.start();
      // On a busy computer, Wine can take so long to make its tray that the helper would count as silent too early.
      await setRoom("classroom", ...QUICKLY_IDLE, "--no-tray-icon");
      const service = await wine.agent("service", { through: [wine.node, wine.probe, "as-slot"] });
      // The portal may not yet have noticed that the other agent was killed, and would wait out a lease for it.
      const { id } = await pool.submit(nodeJob(atGate(gate), 'requirements = Machine == "service"'));
      await expect.poll(() => gate.waiting).toHaveLength(1);
      // Only a helper can see a screen, or the input to it.
      expect((await machineAd("service")).KeyboardIdle).toBeGreaterThanOrEqual(3);

      const helper = wine.spawn(wine.node, wine.bundle, "helper", "--dir", `Z:${service.folder.replaceAll("/", "\\")}`);
      await whileMouseMoves(() => gate.waiting.length === 0);
      await expect.poll(async () => (await firstAttemptOf(id)).reason).toContain("The owner is at the PC");
      await pool.ok(["rm", id]);

      helper.child.kill("SIGSTOP");
      await expect.poll(async () => (await machineAd("service")).SensorFault).toMatch(/helper .* stopped reporting/);
      helper.child.kill("SIGCONT");
      await expect.poll(async () => (await machineAd("service")).SensorFault).toBeNull();
    });

    // It goes on with the agent and the helper of the test above.
    test("the helper's tray icon pauses the PC, and its room can hide it", async () => {
      const { xdotool } = wine.display;
      const trays = () => xdotool("search", "--onlyvisible", "--name", "Wine System Tray");
      await pool.ok(["room", "set", "lab", "--tray-icon"]);
      await expect.poll(trays).not.toBe("");
      const tray = (await trays()).trim();
      const openMenu = ["key", "Escape", "windowraise", tray, "mousemove", "--window", tray, "8", "8", "click", "3"];
      // Keys that come before the menu is open are lost, so it may take another try. The first line cannot be chosen.
      const choosePause = () => xdotool(...openMenu, "sleep", "1", "key", "Down", "Down", "Return", "sleep", "0.5");
      await expect
        .poll(() => choosePause().then(async () => (await wine.cli("status")).stdout))
        .toContain("Paused until");
      await pool.ok(["room", "set", "lab", "--no-tray-icon"]);
      await expect.poll(trays).toBe("");
    });

    test("P1: the PC is held awake and let go, and an alarm can be set", async () => {
      expect(await wine.ask("power")).toEqual({ whileHeld: 0x80000001, afterwards: 0x80000000, alarm: null });
      expect(await wine.ask("sleep-features")).toEqual({ hasModernStandby: false, hasWakeTimers: true });
    });

    test("a session's user is found", async () => {
      expect(await wine.ask("session")).toEqual({
        id: 1,
        user: userInfo().username,
        isConnected: true,
        isRemote: false,
        isLocked: false,
      });
    });

    test("install says how to get the MSI if the portal has none, and uninstall removes what it had made", async () => {
      const token = (await pool.ok(["enrol", "--room", "lab"])).trim();

      const installing = await wine.cli("install", "--portal", pool.url, "--name", "installed", "--enrol", token);

      expect([installing.code, installing.stdout]).toEqual([1, expect.stringContaining("run: npm run package")]);
      expect([(await wine.cli("uninstall")).code, existsSync(join(wine.driveC, "ProgramData/Gleaner"))]).toEqual([
        0,
        false,
      ]);
    });
  },
);
