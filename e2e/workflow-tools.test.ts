import { cpSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { findProgram } from "../scripts/programs.mjs";
import { sharedPool } from "./testing/fixtures";
import { ROOT, textIn, writeFiles } from "./testing/folders";
import { lacks } from "./testing/optional";
import { succeed } from "./testing/running";
import { sharedCampus } from "./testing/shared-campus";

const example = (...parts) => join(ROOT, "examples", ...parts);

test.each([
  "dask/squares.py",
  "snakemake/profile/config.yaml",
  "snakemake/profile-7/config.yaml",
  "nextflow/nextflow.config",
])("the manual's recipe is that of examples/%s", (path) => {
  expect(textIn(ROOT, "docs", "how-to", "workflow-tools.md")).toContain(
    textIn(example(path)).replace(/^""".*\n\n/, ""),
  );
});

describe.skipIf(lacks("root", "bwrap", "ip", "dask", "snakemake"))(
  "workflow tools (needs root, bwrap, ip, Dask and Snakemake)",
  () => {
    let pool, campus;
    afterAll(() => campus?.remove());
    sharedPool(async (shared) => {
      pool = shared;
      const software = { dask: dirname(dirname(findProgram("dask"))), snakemake: dirname(findProgram("snakemake")) };
      // Their user may not write there, so each of her processes would compile the libraries afresh.
      await succeed([join(software.dask, "bin", "python"), "-c", "import dask_jobqueue, distributed.cli.dask_worker"]);
      await succeed([findProgram("snakemake"), "--version"]);
      campus = await sharedCampus(pool, software);
    });

    const copyOf = (name, files = {}) =>
      campus.project((cwd) => {
        cpSync(example(name), cwd, { recursive: true });
        writeFiles(cwd, files);
      });
    const sh = async (script, cwd) => (await campus.start(["sh", "-c", `${script} 2>&1`], cwd).ended).stdout;
    const jobOf = (id) => pool.api.call("getJob", { job: id });

    test("dask-jobqueue starts workers, computes, scales down and leaves nothing behind", async () => {
      const cwd = copyOf("dask", {
        "more.py": `
import subprocess, time
exec(open("squares.py").read())

def queue(*attributes):
    return subprocess.check_output(["condor_q", "-af:r", *attributes], text=True).splitlines()

client.wait_for_workers(2)
print(*[each.getsockname()[0] for each in cluster.scheduler.http_server._sockets.values()])
print(*client.run(lambda dask_worker: dask_worker.address.rsplit(":", 1)[0]).values())
print(queue("Requirements")[0])
kept = client.map(lambda number: -number, range(10))
client.gather(kept)
cluster.scale(jobs=1)
while len(queue("ClusterId")) > 1 or len(client.nthreads()) > 1:
    time.sleep(1)
print(client.submit(sum, kept).result(), len(queue("ClusterId")))
`,
      });
      // With no adapter named, Dask would find its own address by asking for a route to the internet.
      const python = ["DASK_JOBQUEUE__HTCONDOR__INTERFACE=cable", join(campus.home, "dask", "bin", "python")];
      const { code, stdout, stderr } = await campus.start([...python, "more.py"], cwd).ended;
      expect([code, ...stdout.split("\n")], stderr).toEqual([
        0,
        "328350",
        "127.0.0.1",
        "tls://192.0.2.2 tls://192.0.2.2",
        expect.stringContaining('TARGET.JobNetwork =?= "shared"'),
        "-45 1",
        "",
      ]);
      await expect.poll(() => pool.json(["q"]), { interval: 1_000 }).toEqual([]);
    });

    // With this variable, Snakemake asks about its jobs every second, and not every ten.
    const snakemake = (cwd, ...words) =>
      campus.start(["CI=true", join(campus.home, "snakemake", "snakemake"), "--profile", "profile-7", ...words], cwd);
    const idsIn = (log) => log.match(/(?<=external jobid ')[\d.]+/g);

    test("Snakemake runs each rule as a job, with what the rule asks for", async () => {
      const cwd = copyOf("snakemake");
      const { code, stderr } = await snakemake(cwd).ended;
      expect(code, stderr).toBe(0);
      expect(textIn(cwd, "total.txt")).toBe("10\n");
      const jobs = await Promise.all(idsIn(stderr).map(jobOf));
      expect(jobs.map(({ ad }) => [ad.JobBatchName, ad.RequestMemory, ad.AllowedExecuteDuration]).sort()).toEqual([
        ["count text=barley", 500, 600],
        ["count text=wheat", 500, 600],
        ["total", 1_000, undefined],
      ]);
    });

    test("Snakemake learns of a rule that fails, and Ctrl+C cancels one that is running", async () => {
      const cwd = copyOf("snakemake", {
        Snakefile: `
rule broken:
    output: "half.txt"
    shell: "touch {output}; echo no such $((6 * 7)) >&2; false"
rule slow:
    output: "never.txt"
    shell: "touch begun; sleep 600"
`,
      });
      // Snakemake kills its cancel command after two seconds, which a crowded machine may need to start Node.
      const shim = join(campus.home, "amara", "bin", "condor_rm");
      writeFiles(campus.home, { "bin/condor_rm": `#!/bin/sh\n${shim} "$@" &\nwait $!\n` });
      const running = snakemake(cwd, "--keep-going", "broken", "slow");
      const [, id, log] = await running.says(/Job (\S+) has failed: Exited with code 1.*\nWhat it printed is in (\S+)/);
      expect(textIn(cwd, log)).toContain("no such 42");
      await running.says(/Error in rule broken/);
      await running.says(/(external jobid[^]*){2}/);
      await expect.poll(() => existsSync(join(cwd, "begun"))).toBe(true);

      const { code, stderr } = await running.kill("SIGINT");
      expect([code, existsSync(join(cwd, "half.txt"))]).toEqual([1, false]);
      const slow = idsIn(stderr).find((each) => each !== id);
      await expect.poll(async () => (await jobOf(slow)).state).toBe("cancelled");
    });

    test("for Snakemake, a job that a person holds is running, and one that the pool holds or lacks has failed", async () => {
      const cwd = copyOf("snakemake", { "job.sh": "#!/bin/sh\n# properties = {}\nsleep 600\n" });
      const submit = async (line) => (await sh(`gleaner snakemake submit --set '${line}' job.sh`, cwd)).trim();
      const status = (id) => sh(`gleaner snakemake status ${id}`, cwd);
      const byPerson = await submit("hold = true");
      expect(await status(byPerson)).toBe("running\n");
      await pool.ok(["rm", byPerson]);

      const byPool = await submit("periodic_hold = true");
      await expect.poll(async () => (await jobOf(byPool)).state).toBe("held");
      expect(await status(byPool)).toMatch(/was held: .*PeriodicHold.*\nfailed\n$/);
      expect((await jobOf(byPool)).state).toBe("cancelled");
      expect(await status("999.0")).toBe("The pool has no job 999.0.\nfailed\n");
    });

    test("the calls of Nextflow's condor executor get answers that it can read", async () => {
      const [, clusterOptions] = /clusterOptions = '(.*)'/.exec(textIn(example("nextflow", "nextflow.config")));
      const task = (script, seconds) =>
        copyOf("nextflow", {
          ".command.run": `#!/bin/bash\n${script}\n`,
          ".command.condor": [
            ...["universe = vanilla", "executable = .command.run", "log = .command.log", "getenv = true"],
            ...["request_cpus = 2", "machine_count = 1", "request_memory = 1.5 GB", "request_disk = 100 MB"],
            `periodic_remove = (RemoteWallClockTime - CumulativeSuspensionTime) > ${seconds}`,
            ...[clusterOptions, "queue", ""],
          ].join("\n"),
        });
      // It reads both streams as one, in which machine_count earns a warning.
      const submit = async (cwd) => (await sh("condor_submit --terse .command.condor", cwd)).split(/[ -]/)[0];
      async function queue() {
        const lines = (await sh("condor_q -nobatch")).split("\n");
        const rest = lines.slice(lines.findIndex((line) => line.startsWith(" ID ")) + 1);
        const rows = rest.slice(0, rest.indexOf("")).map((line) => line.trim().split(/ +/));
        return Object.fromEntries(rows.map((columns) => [columns[0], columns[5]]));
      }

      const running = await submit(task("sleep 600", 600));
      expect(running).toMatch(/^\d+\.0$/);
      await expect.poll(async () => (await jobOf(running)).state).toBe("active");
      const waiting = await submit(task("sleep 600", 600));
      expect(await queue()).toEqual({ [running]: "R", [waiting]: "I" });
      await sh(`condor_rm ${waiting} ${running}`);
      expect(await queue()).toEqual({});

      // It learns of a task's end from a file that the task writes in its own folder.
      const cwd = task("printf 0 > $PWD/.exitcode", 600);
      const finishing = await submit(cwd);
      await expect.poll(async () => (await jobOf(finishing)).state).toBe("succeeded");
      expect(textIn(cwd, ".exitcode")).toBe("0");
      const overdue = await submit(task("sleep 600", 1));
      await expect.poll(async () => (await jobOf(overdue)).reason).toContain("PeriodicRemove");
    });
  },
);
