import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import Papa from "papaparse";
import { expect, test, vi } from "vitest";
import { Fetcher } from "@/lib/cli/fetcher";
import { Follower } from "@/lib/cli/follower";
import { Client } from "@/lib/client";
import { bashJob, sharedPool } from "./testing/fixtures";
import { textIn, writeFiles } from "./testing/folders";

let pool;
sharedPool(async (started) => {
  pool = started;
  await pool.agent("pc", { cpus: 4 });
});

const script = (text) => ({ "run.sh": `#!/bin/bash\n${text}\n` });
const DIVIDES = "echo $((12 / $1))";
const MENDED = 'if [ "$1" = 0 ]; then echo none; else echo $((12 / $1)); fi';
const sweep = (doses = "3\n0\n4\n0\n") => ({
  ...bashJob(DIVIDES, "arguments = $(dose)", "queue dose from doses.txt"),
  "doses.txt": doses,
});

const jobsOf = async (batch) => (await pool.api.call("listJobs", { batch })).jobs;
const printed = (cwd, count = 4) => Array.from({ length: count }, (_, index) => textIn(cwd, `out.${index}`).trim());
const rerun = ({ id, cwd }, ...flags) => pool.cli(["rerun", id, ...flags], { cwd });

async function latestOf(batch) {
  return (await pool.api.call("getBatch", { batch })).latestRevision;
}

test("a corrected script is tried on one job, and then runs the other that failed, and no job that succeeded", async () => {
  const run = await pool.run(sweep());
  expect(run.stderr).toContain(`gleaner rerun ${run.id}`);
  writeFiles(run.cwd, script(MENDED));
  expect((await rerun(run, "--dry-run")).stdout).toBe("Revision 2 would be made:\n  run.sh has been changed\n");
  expect(await rerun(run, "--same-files", "--wait")).toMatchObject({ code: 1 });
  expect(await latestOf(run.batch)).toBe(1);

  const trial = await rerun(run, "--try", "--wait");
  expect(trial).toMatchObject({ code: 0, stdout: `Queued again job ${run.id}.1 as revision 2 (run.sh).\n` });
  expect(await rerun(run, "--wait")).toMatchObject({
    code: 0,
    stdout: `Queued again 1 job of batch ${run.id} as revision 2.\n`,
  });
  expect(printed(run.cwd)).toEqual(["4", "none", "3", "none"]);
  const jobs = await jobsOf(run.batch);
  expect(jobs.map(({ revision }) => revision)).toEqual([1, 2, 1, 2]);
  expect([jobs[0].starts, jobs[2].starts]).toEqual([1, 1]);
  const { revisions } = await pool.api.call("listRevisions", { batch: run.batch });
  expect(revisions.map(({ counts }) => counts.succeeded)).toEqual([2, 2]);

  writeFiles(run.cwd, script("echo other"));
  expect((await rerun(run)).stderr).toContain("has not taken run.sh. To run them all again, add --all.");
  await rerun(run, "--all", "--wait");
  expect(printed(run.cwd)).toEqual(Array(4).fill("other"));
});

test("a value may be corrected, but a list that would change or add finished jobs is refused, and changes nothing", async () => {
  const run = await pool.run(sweep());
  writeFiles(run.cwd, { "doses.txt": "1\n2\n3\n4\n" });
  expect((await rerun(run)).stderr).toContain(
    `other values to jobs that have succeeded, such as ${run.id}.0, ${run.id}.2,`,
  );
  writeFiles(run.cwd, { "doses.txt": "3\n1\n4\n2\n5\n" });
  expect((await rerun(run)).stderr).toContain("would give 5 jobs");
  writeFiles(run.cwd, {
    "doses.txt": "3\n1\n4\n2\n",
    "job.sub": `transfer_input_files = absent\n${textIn(run.cwd, "job.sub")}`,
  });
  expect(await rerun(run)).toMatchObject({ code: 1, stderr: expect.stringContaining("absent") });
  expect([await latestOf(run.batch), (await pool.counts(run.batch)).failed]).toEqual([1, 2]);

  writeFiles(run.cwd, { ...sweep("\ufeff3\r\n1\r\n4\r\n2\r\n") });
  expect((await rerun(run, "--wait")).stderr).toContain("2 jobs have other values");
  expect(printed(run.cwd)).toEqual(["4", "12", "3", "6"]);
});

test("fetched outputs are no corrections, whether they replace an input, lie in an input folder or match the queue's pattern", async () => {
  const files = bashJob(
    'cat state; echo used >state; echo made >"$1.dat"; [ "$2" = mended ] || [ "$1" = a.dat ]',
    "arguments = $(file)\ntransfer_input_files = ./\nlog = job.log",
    "queue file matching *.dat",
  );
  const run = await pool.run({ ...files, state: "fresh\n", "a.dat": "", "b.dat": "" });
  expect([textIn(run.cwd, "state"), existsSync(join(run.cwd, "a.dat.dat"))]).toEqual(["used\n", true]);
  for (const to of [[], ["--to", "results"], ["--to", "."]]) await pool.ok(["fetch", run.id, ...to], { cwd: run.cwd });
  expect((await rerun(run, "--dry-run")).stdout).toBe("Nothing has changed.\n");

  const own = { "batch-99/plate.txt": "", "results/notes.txt": "" };
  writeFiles(run.cwd, { ...own, "job.sub": files["job.sub"].replace("$(file)", "$(file) mended") });
  const again = await rerun(run, "--wait");
  expect(again.code).toBe(0);
  expect(again.stderr.match(/\S+(?= has been)/g)).toEqual(["batch-99/plate.txt", "job.sub", "results/notes.txt"]);
  expect(printed(run.cwd, 2)).toEqual(["fresh", "fresh"]);
});

test("nor is a fetched output that a later attempt has replaced", async () => {
  const adds = (step) => `cat count; echo $(($(cat count) + ${step})) >count`;
  const run = await pool.run({ ...bashJob(adds(10), "transfer_input_files = count"), count: "1\n" });
  writeFiles(run.cwd, script(adds(20)));
  await rerun(run, "--all");
  await expect.poll(async () => (await jobsOf(run.batch))[0]).toMatchObject({ state: "succeeded", revision: 2 });
  expect(textIn(run.cwd, "count")).toBe("11\n");
  expect((await rerun(run, "--dry-run")).stdout).toBe("Nothing has changed.\n");
});

test("an output that a rerun replaces between its listing and its download is no failure, and the new one comes", async () => {
  const run = await pool.run(bashJob("seq 5000 >large; seq 6000 >dropped; exit 1"));
  for (const name of ["large", "dropped"]) rmSync(join(run.cwd, name));
  writeFiles(run.cwd, script("seq 7000 >large"));
  const client = new Client({ url: pool.url, token: pool.token });
  let replaced;
  vi.spyOn(client, "open").mockImplementation(async (name, ...rest) => {
    if (name === "downloadOutput")
      await (replaced ??= rerun(run).then(() =>
        expect.poll(() => pool.counts(run.batch)).toMatchObject({ succeeded: 1 }),
      ));
    return pool.api.open(name, ...rest);
  });

  const fetcher = await Fetcher.open(client, await client.call("getBatch", { batch: run.batch }), undefined);
  await fetcher.fetchNew();

  expect(replaced).toBeDefined();
  expect(fetcher.placer.failures).toEqual([]);
  expect(textIn(run.cwd, "large")).toMatch(/\n7000\n$/);
});

test("a file that all jobs print to ends with each job's last attempt, and not also with an earlier one", async () => {
  const description = "executable = run.sh\noutput = all.txt\ntotal_jobs = 3\n";
  const run = await pool.run({ "job.sub": description, ...script("echo wrong; exit 1") });
  const follower = await Follower.open(new Client({ url: pool.url, token: pool.token }), { batchId: run.batch });
  await follower.catchUp();
  expect(textIn(run.cwd, "all.txt")).toBe("wrong\n".repeat(3));

  writeFiles(run.cwd, script("echo ok"));
  await rerun(run);
  await expect.poll(() => pool.counts(run.batch)).toMatchObject({ succeeded: 3 });
  await follower.catchUp();

  expect(textIn(run.cwd, "all.txt")).toBe("ok\n".repeat(3));
  expect(readdirSync(run.cwd).filter((name) => name.startsWith("all.txt"))).toEqual(["all.txt"]);
});

test("jobs.csv says which revision made a result that a failed rerun has left in place", async () => {
  const run = await pool.run(sweep("3\n0\n"));
  writeFiles(run.cwd, script("exit 1"));
  await rerun(run, "--all", "--wait");
  await pool.ok(["fetch", run.id, "--to", "got"], { cwd: run.cwd });
  expect(Papa.parse(textIn(run.cwd, "got", "jobs.csv").trim(), { header: true }).data).toMatchObject([
    { state: "failed", revision: "2", result_revision: "1" },
    { state: "failed", revision: "2", result_revision: "" },
  ]);
});

test("a list of items called jobs.csv stays the list when results are fetched beside it", async () => {
  const files = bashJob(DIVIDES, "arguments = $(dose)\ntransfer_input_files = ./", "queue dose from jobs.csv");
  const run = await pool.run({ ...files, "jobs.csv": "3\n0\n" });
  const fetchHere = () => pool.cli(["fetch", run.id, "--to", "."], { cwd: run.cwd });
  expect((await fetchHere()).stderr).toContain("and gleaner-jobs.csv, which has a row");
  expect(textIn(run.cwd, "jobs.csv")).toBe("3\n0\n");
  expect((await rerun(run, "--dry-run")).stdout).toBe("Nothing has changed.\n");
  rmSync(join(run.cwd, "jobs.csv"));
  await fetchHere();
  expect(readdirSync(run.cwd).filter((name) => name.includes("jobs"))).toEqual(["gleaner-jobs.csv"]);
});

test("a changed setting that holds a secret stays until the description changes it, if only in the secret", async () => {
  const described = (lines) => bashJob("echo $API_TOKEN; exit 1", lines);
  const run = await pool.run(described("environment = API_TOKEN=first-secret"));
  await rerun(run, "--set", "environment = API_TOKEN=second-secret", "--wait");
  writeFiles(run.cwd, described("environment = API_TOKEN=first-secret\npriority = 3"));
  expect((await rerun(run, "--wait")).stdout).toContain("(priority)");
  expect(printed(run.cwd, 1)).toEqual(["second-secret"]);
  writeFiles(run.cwd, described("environment = API_TOKEN=third-secret\npriority = 3"));
  await rerun(run, "--wait");
  expect(printed(run.cwd, 1)).toEqual(["third-secret"]);
});

test("the rerun that wait suggests runs jobs that their user holds", async () => {
  const run = await pool.run(bashJob("echo ran", "hold = true"));
  const [, suggested] = /instead: gleaner (.*)/.exec(run.stderr);
  expect(await pool.cli([...suggested.split(" "), "--wait"], { cwd: run.cwd })).toMatchObject({ code: 0 });
});

test("--set sends the files that it names, and holds until the description changes the same setting", async () => {
  const files = { ...bashJob("cat $1 || exit; echo $2; exit 1", "arguments = first"), second: "2\n" };
  const run = await pool.run(files);
  const described = (lines) => writeFiles(run.cwd, { "job.sub": files["job.sub"].replace("arguments = first", lines) });
  await rerun(run, "--set", "arguments = second set", "--set", "transfer_input_files = second");
  await pool.cli(["wait", run.id]);
  described("arguments = first\npriority = 3");
  await rerun(run, "--wait");
  expect(printed(run.cwd, 1)).toEqual(["2\nset"]);
  described("arguments = second described\npriority = 3");
  await rerun(run, "--wait");
  expect(printed(run.cwd, 1)).toEqual(["2\ndescribed"]);
});

test("a corrected description is read with the first command line and variables, and a secret stays secret", async () => {
  const cwd = pool.project(
    bashJob(
      'echo "$@" "$API_TOKEN $OTHER_TOKEN"; [ "$3" = mended ]',
      "arguments = $(who) $ENV(PLACE)\ngetenv = API_TOKEN",
    ),
  );
  const env = { PLACE: "Leeds", API_TOKEN: "first-secret-value" };
  const flags = ["who=amara", "--append", "environment = OTHER_TOKEN=second-secret-value"];
  // Typed in the folder above, as the rerun is.
  const above = dirname(cwd);
  const { batch } = await pool.json(["submit", `${basename(cwd)}/job.sub`, ...flags], { cwd: above, env });
  await pool.cli(["wait", String(batch)]);
  writeFiles(cwd, { "job.sub": textIn(cwd, "job.sub").replace("(PLACE)", "(PLACE) mended") });
  rmSync(join(cwd, "run.sh"));

  const again = await rerun({ id: String(batch), cwd: above }, "--wait");
  expect(again).toMatchObject({ code: 0, stdout: expect.stringContaining("(arguments)") });
  expect(printed(cwd, 1)).toEqual(["amara Leeds mended first-secret-value second-secret-value"]);
  expect(JSON.stringify(await pool.api.call("getRevision", { batch, revision: 2 }))).not.toContain("secret-value");
});

test("from another folder the files stay, a setting can be changed, and a correction in the portal is not undone", async () => {
  const run = await pool.run(sweep("0\n"));
  writeFiles(run.cwd, script("exit 7"));
  const elsewhere = { id: run.id, cwd: pool.project({}) };
  expect((await rerun(elsewhere, "--set", "request_memory = 200 MB", "--wait")).stderr).toContain(
    `run this in ${run.cwd}`,
  );
  expect(await pool.api.call("getJob", { job: `${run.id}.0` })).toMatchObject({
    exit: { code: 1 },
    ad: { RequestMemory: 200 },
  });

  writeFiles(run.cwd, script(DIVIDES));
  const blob = await pool.api.call("uploadFile", {}, { bytes: new Blob(["#!/bin/bash\nexit 9\n"]) });
  const request = { batch: run.batch, base: 2, files: [{ kind: "file", path: "run.sh", executable: false, ...blob }] };
  expect(await pool.api.call("reviseBatch", request)).toMatchObject({ revision: 3, changed: 1 });
  await pool.cli(["wait", run.id]);
  expect(await pool.api.call("reviseBatch", request)).toMatchObject({ revision: 3, changed: 0 });
  await expect(pool.api.call("reviseBatch", { ...request, base: 1 })).rejects.toThrow("has had revision 3 since");
  await rerun(run, "--wait");
  expect((await jobsOf(run.batch))[0]).toMatchObject({ revision: 3, exit: { code: 9 } });
});

test("only its owner can correct a batch, and only with files that they have had", async () => {
  const bo = await pool.user("bo");
  const run = await pool.run(sweep("0\n"), { token: bo.token });
  const blob = await pool.api.call("uploadFile", {}, { bytes: new Blob(["the admin's own"]) });
  const request = { batch: run.batch, base: 1, files: [{ kind: "file", path: "run.sh", executable: true, ...blob }] };
  await expect(pool.api.call("reviseBatch", request)).rejects.toThrow("Only bo can correct");
  await expect(bo.api.call("reviseBatch", { ...request, isDryRun: true })).rejects.toThrow("have not been uploaded");
  writeFiles(run.cwd, script(MENDED));
  expect((await rerun(run)).stdout).toBe(`Queued again 1 job of batch ${run.id}.\n`);
});

test("a workflow takes a corrected script and corrected variables, and runs none of its successful jobs again", async () => {
  const cwd = pool.project({
    ...script(`${DIVIDES} >part.$1 || exit`),
    "sum.sh": '#!/bin/bash\necho "$1" $(cat part.*) >sum\n',
    "parts.sub": "executable = run.sh\narguments = $(Process)\nqueue 3",
    "sum.sub": "executable = sum.sh\narguments = $(word)\ntransfer_input_files = part.0, part.1, part.2\nqueue",
    "w.dag": 'JOB parts parts.sub\nJOB sum sum.sub\nVARS sum word="typo"\nPARENT parts CHILD sum',
  });
  const { batch } = await pool.json(["submit", "w.dag"], { cwd });
  const run = { id: String(batch), cwd };
  expect((await pool.cli(["wait", run.id], { cwd })).code).toBe(1);
  expect(readdirSync(cwd)).toContain("part.2");
  const dag = textIn(cwd, "w.dag");
  writeFiles(cwd, { "w.dag": `${dag}\nJOB more parts.sub` });
  expect((await rerun(run)).stderr).toContain("cannot add nodes, such as more");

  writeFiles(cwd, { ...script(`{ ${MENDED}; } >part.$1`), "w.dag": dag.replace("typo", "total") });
  const again = await rerun(run, "--wait");
  expect(again).toMatchObject({
    code: 0,
    stdout: `Resumed workflow ${run.id} as revision 2 (run.sh, w.dag), with 2 nodes to run.\n`,
  });
  expect(textIn(cwd, "sum")).toBe("total none 12 6\n");
  const jobs = await jobsOf(batch);
  expect(jobs.map(({ revision }) => revision)).toEqual([2, 1, 1, 2]);
  expect([jobs[1].starts, jobs[2].starts]).toEqual([1, 1]);
});
