// What pilots ask for, put to the schedulers' own programs.

import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openScheduler } from "@/lib/sites";
import { folderWith, requestOf, shapesOf, siteOf } from "@/lib/sites/testing/site";
import { findProgram } from "../scripts/programs.mjs";
import { startArc } from "./testing/arc";
import { textIn } from "./testing/folders";
import { lacks } from "./testing/optional";
import { GLEANER } from "./testing/pool";
import { succeed } from "./testing/running";
import { freePorts, startSlurm } from "./testing/slurm";
import { startSshd } from "./testing/sshd";

describe.skipIf(lacks("condor_submit"))("HTCondor's condor_submit", () => {
  /** Gives the job's ad. A dry run asks no daemon. */
  async function dryRun(flags) {
    const description = await succeed([...GLEANER, "site", "render", "--kind", "htcondor", ...flags]);
    const cwd = folderWith({ "pilot.sub": description });
    const env = { CONDOR_CONFIG: "ONLY_ENV" };
    await succeed([findProgram("condor_submit"), "-dry-run", "ad", "pilot.sub"], { cwd, env });
    return Object.fromEntries([...textIn(cwd, "ad").matchAll(/^(\w+) ?= ?(.*)$/gm)].map((match) => match.slice(1)));
  }

  test.each(shapesOf(3, 8))("accepts what `site render` prints for %j", async (shape) => {
    const { nodes, workersPerNode, wholeNodes } = shape;
    const flags = `--cores-per-node 8 --memory-per-node 4GB --nodes ${nodes} --workers-per-node ${workersPerNode}`;
    const ad = await dryRun([...flags.split(" "), ...(wholeNodes ? ["--whole-nodes"] : [])]);
    expect(ad).toMatchObject({
      JobUniverse: nodes === 1 ? "5" : "11",
      MaxHosts: String(nodes),
      RequestCpus: wholeNodes ? expect.stringMatching(/^max\(\{ ?8,/) : "8",
      RequestMemory: "4096",
      JobBatchName: '"gleaner-1"',
    });
    expect(ad.Requirements.includes("TARGET.Cpus == TARGET.TotalCpus")).toBe(wholeNodes);
  });

  test("reads the account, properties and directives, and nothing of the script", async () => {
    const ad = await dryRun([
      ...["--cores-per-node", "8", "--account", "physics", "--property", 'OpSysName == "Debian"'],
      ...["--directive", '+Project = "dark matter"', "--node-setup", "module load $(arch) \\\nqueue 5"],
    ]);
    expect(ad).toMatchObject({ AcctGroup: '"physics"', Project: '"dark matter"', ProcId: "0" });
    expect(ad.Requirements).toContain('OpSysName == "Debian"');
  });

  test("passes a site's check, or fails it in its own words", async () => {
    const bin = dirname(findProgram("condor_submit"));
    const home = folderWith({ "bin/condor_q": "#!/bin/sh" });
    const loginSetup = [`export HOME=${home} PATH=${home}/bin:${bin}:$PATH CONDOR_CONFIG=ONLY_ENV`];
    const check = (directives) => openScheduler(siteOf("htcondor", { loginSetup, directives }), {}).check(requestOf());
    expect(await check([])).toMatchObject([{ isPassed: true }, { isPassed: true }, { isPassed: true }]);
    expect((await check(["rank = Memory >"]))[2]).toMatchObject({
      isPassed: false,
      detail: expect.stringContaining("Parse error in expression"),
    });
  });
});

describe.skipIf(lacks("root", "slurmctld", "slurmd", "sbatch", "munged"))("Slurm", () => {
  let slurm;
  beforeAll(async () => void (slurm = await startSlurm()));
  afterAll(() => slurm?.stop());

  /** Its pilots are not to start for an hour. */
  const site = ({ directives = [], ...terms } = {}) =>
    openScheduler(
      siteOf("slurm", { loginSetup: slurm.loginSetup, directives: ["--begin=now+1hour", ...directives], ...terms }),
      {},
    );
  const FOUR_CORES = { coresPerNode: 4, workersPerNode: 4 };

  test.each(shapesOf(2, 4))("queues %j as it was meant", async (shape) => {
    const scheduler = site({ queue: "main", properties: ["fast"] });
    const id = await scheduler.submit(requestOf(shape));
    onTestFinished(() => scheduler.cancel(id));
    const shown = await slurm.run(["scontrol", "--oneliner", "show", "job", id]);
    expect(Object.fromEntries(shown.split(" ").map((pair) => pair.split("=")))).toMatchObject({
      NumNodes: expect.stringMatching(`^${shape.nodes}(-${shape.nodes})?$`),
      NumCPUs: String(shape.nodes * 4),
      NumTasks: String(shape.nodes * shape.workersPerNode),
      MinMemoryNode: "4G",
      TimeLimit: "01:30:00",
      OverSubscribe: shape.wholeNodes ? "NO" : "OK",
      Features: "fast",
    });
  });

  test("pilots are found by their tag, cancelled and cleared away", async () => {
    const scheduler = site({ directives: ["--job-name=mine"] });
    const waiting = await scheduler.submit(requestOf(FOUR_CORES, "found1"));
    const held = await site({ directives: ["--hold"] }).submit(requestOf(FOUR_CORES, "found2"));
    await scheduler.submit(requestOf(FOUR_CORES, "other1"));
    expect((await scheduler.list("found")).sort((one, other) => one.tag.localeCompare(other.tag))).toMatchObject([
      { schedulerId: waiting, tag: "found1", state: "queued" },
      { schedulerId: held, tag: "found2", state: "stuck" },
    ]);

    for (const id of [waiting, held, held, "99999"]) await scheduler.cancel(id);
    expect(await scheduler.list("found")).toEqual([]);
    expect(await scheduler.collect({ schedulerId: held, tag: "found2" })).toBe("Slurm: CANCELLED, exit code 0");
    expect(readdirSync(join(slurm.home, ".gleaner-pilots"))).not.toContain("found2");
  });

  test.each([
    [{ queue: "gpu" }, "Invalid partition name specified"],
    [{ properties: ["slow"] }, "Invalid feature specification"],
    [{ directives: ["--mem=1T"] }, "Requested node configuration is not available"],
    [{ directives: ["--colour=red"] }, "unrecognized option '--colour=red'"],
  ])("refuses %j in its own words, in a check too", async (terms, words) => {
    await expect(site(terms).submit(requestOf(FOUR_CORES))).rejects.toThrow(words);
    expect(await site(terms).check(requestOf(FOUR_CORES))).toMatchObject([
      { isPassed: true },
      { isPassed: true },
      { isPassed: false, detail: expect.stringContaining(words) },
    ]);
  });

  describe.skipIf(lacks("sshd", "ssh"))("over ssh", () => {
    let sshd, other;
    beforeAll(async () => {
      sshd = await startSshd();
      other = await startSshd();
    });
    afterAll(() => Promise.all([sshd?.stop(), other?.stop()]));
    const reached = (access, sshKey) =>
      openScheduler(siteOf("slurm", { access, loginSetup: slurm.loginSetup }), { sshKey });

    test("a host that shows another key than the pinned one is sent nothing", async () => {
      const scheduler = reached({ ...other.access, hostKey: sshd.access.hostKey }, other.sshKey);
      await expect(scheduler.submit(requestOf(FOUR_CORES))).rejects.toThrow(
        /is not the pinned one.* It showed SHA256:/,
      );
      expect(other.log()).not.toContain("Accepted");
    });

    test("a key that the host does not know is refused in ssh's words", async () => {
      await expect(reached(sshd.access, other.sshKey).list("gl")).rejects.toThrow("Permission denied (publickey)");
    });

    test("a key that was pasted on one line is let in, and banners are not taken for replies", async () => {
      expect(await reached(sshd.access, `\uFEFF ${sshd.sshKey.replaceAll("\n", " ")}`).list("none")).toEqual([]);
    });
  });
});

describe.skipIf(lacks("root", "gm-jobs", "ip", "openssl"))("ARC", () => {
  let arc;
  // No job runs, so nothing looks for a portal.
  beforeAll(async () => void (arc = await startArc(`http://127.0.0.1:${await freePorts(1)}`)));
  afterAll(() => arc?.stop());

  const site = (terms = {}, secrets = { certificate: arc.certificate.replaceAll("\n", " ") }) =>
    openScheduler(siteOf("arc", { access: arc.access, ...terms }), secrets);

  test("accepts a pilot of whole nodes, which is found by its tag at once", async () => {
    const scheduler = site({ queue: "main", account: "physics", directives: ['starttime="2099-01-01 00:00"'] });
    const ids = [];
    for (const tag of ["gl1", "other1", "gl2"])
      ids.push(await scheduler.submit(requestOf({ nodes: 3, wholeNodes: true }, tag)));
    expect((await scheduler.list("gl")).sort((one, other) => one.tag.localeCompare(other.tag))).toMatchObject([
      { schedulerId: ids[0], tag: "gl1", state: "queued" },
      { schedulerId: ids[2], tag: "gl2", state: "queued" },
    ]);
    await scheduler.cancel("unknown");
    expect(await scheduler.collect({ schedulerId: "unknown", tag: "gl3" })).toBeUndefined();
  });

  test("refuses in its own words", async () => {
    await expect(site({ queue: "gpu" }).submit(requestOf())).rejects.toThrow(/ARC refused the job: .*queue/);
    expect(await site({ queue: "gpu" }).check(requestOf())).toMatchObject([
      { isPassed: true },
      { isPassed: false, detail: "Its queues are: main" },
    ]);
  });

  test("a stranger's listing is a failure, not an empty queue, and so is an unknown authority", async () => {
    await expect(site({}, { token: "unknown" }).list("gl")).rejects.toThrow(/ARC answered [45]\d\d/);
    await expect(site({ access: { ...arc.access, authority: null } }).list("gl")).rejects.toThrow(/certificate/);
  });
});
