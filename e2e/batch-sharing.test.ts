import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { USUAL_NEEDS } from "@/lib/formats";
import { operations } from "@/lib/protocol";
import { bashJob, sharedPool } from "./testing/fixtures";
import { textIn } from "./testing/folders";

let pool, amara, ben, chen;
sharedPool(async (started) => {
  pool = started;
  [amara, ben, chen] = await Promise.all(["amara", "ben", "chen"].map((name) => pool.user(name)));
  await pool.ok(["group", "set", "lab"]);
  await pool.api.call("setShare", { user: "chen", group: "lab" });
  await pool.agent("pc");
});

const outcomeOf = (user, name, request) =>
  user.api.call(name, request).then(
    () => "done",
    ({ code }) => code,
  );
const listedFor = async (user, shared) => (await user.api.call("listBatches", { shared })).batches.map(({ id }) => id);
const as = ({ token }, cwd) => ({ token, ...(cwd && { cwd }) });

test("a reader follows a batch and fetches it, and no reply or download shows a secret", async () => {
  const lines = 'environment = "API_TOKEN=hunter2-a PLAIN=hunter2-b"\narguments = --password $(db_password) $(site)';
  const queue = `queue 3 db_password, site from (\nhunter2-c, https://me:hunter2-d@data.test/x?sig=hunter2-e\nhunter2-f, here\n)`;
  const { batch, id } = await pool.run(bashJob("echo result; [ $3 = here ]", lines, queue), as(amara));
  expect(await outcomeOf(ben, "getBatch", { batch })).toBe("not-found");
  expect(await pool.ok(["batch", "share", id, "--user", "Ben"], as(amara))).toContain("can be read by: ben");

  expect([await listedFor(ben), await listedFor(ben, "also"), await listedFor(chen, "also")]).toEqual([
    [],
    [batch],
    [],
  ]);
  expect(await pool.ok(["history", "--shared"], as(ben))).toMatch(new RegExp(`^${id} .*amara`, "m"));
  const cwd = pool.project({});
  await pool.ok(["fetch", id, "--to", "got"], as(ben, cwd));
  expect(textIn(cwd, "got", "jobs.csv")).toContain("--password [hidden] https://data.test/x");

  const request = { batch, job: `${id}.0`, revision: 1, path: "run.sh", stream: "stdout", indices: "0" };
  const seen = [JSON.stringify(await ben.api.call("listJobs", { batch, ads: true, adTexts: true }))];
  for (const [name, { method, path }] of Object.entries(operations)) {
    if (method !== "GET" || !/\{(batch|job)\}/.test(path)) continue;
    const bytes = await ben.api.open(name, request).then(
      async (response) => Buffer.from(await response.arrayBuffer()),
      ({ message }) => Buffer.from(message),
    );
    const parts = bytes.subarray(0, 2).toString() === "PK" ? Object.values(unzipSync(bytes)) : [bytes];
    seen.push(...parts.map((part) => `${name}: ${Buffer.from(part)}`));
  }
  expect(seen.filter((text) => /hunter2|gleaner_encrypted/.test(text))).toEqual([]);
  expect(seen.join()).toContain("downloadArchive: result");
  expect(await outcomeOf(ben, "rerunBatch", { batch })).toBe("forbidden");

  await pool.ok(["batch", "share", id, "--stop"], as(amara));
  expect(await outcomeOf(ben, "getJob", request)).toBe("not-found");
});

test("a group that may steer can do that, and nothing that is the owner's", async () => {
  const { batch, id } = await pool.submit(bashJob("sleep 600"), as(amara));
  const job = `${id}.0`;
  expect((await pool.cli(["batch", "share", id, "--group", "lob"], as(amara))).stderr).toMatch(
    /^There is no group lob\.\nThe manual says more: /,
  );
  await pool.ok(["batch", "share", id, "--group", "lab", "--steer"], as(amara));
  for (const words of [
    ["hold", id],
    ["prio", id, "5"],
    ["release", job],
    ["rm", id],
    ["rerun", id],
  ])
    await pool.ok(words, as(chen));
  expect((await amara.api.call("getJob", { job })).ad).toMatchObject({ JobPrio: 5, Owner: "amara" });

  const request = { batch, job, attributes: { Arguments: '"x"' } };
  for (const name of ["editBatch", "editJob", "copyBatch", "purgeBatch", "setBatchTerms", "readRunningFiles"])
    expect([name, await outcomeOf(chen, name, request)]).toEqual([name, "forbidden"]);
  expect((await pool.cli(["shell", job], as(chen))).stderr).toMatch(/^Only amara/);
  expect(await chen.api.call("getBatchTerms", { batch })).toMatchObject({ access: "steer", steerers: { groups: [] } });

  await pool.ok(["batch", "share", id, "--group", "lab"], as(amara));
  expect(await outcomeOf(chen, "cancelBatch", { batch })).toBe("forbidden");
  await pool.ok(["rm", id], as(amara));
});

test("a workflow and a MATLAB run are shared, kept and deleted with their batches", async () => {
  const cwd = pool.project({ ...bashJob("true"), "w.dag": "JOB a job.sub" });
  const { batch: workflow } = await pool.json(["submit", "w.dag", "--wait"], as(amara, cwd));
  const [{ batch: node }] = (await amara.api.call("listNodes", { batch: workflow })).nodes;
  const file = await amara.api.call("uploadFile", {}, { bytes: new Blob(["x = 1;"]) });
  const { run } = await amara.api.call("startMatlabRun", {
    settings: { entry: "f.m", runtime: "octave", seed: 1, pack: 1, needs: { ...USUAL_NEEDS, gpus: 64 } },
    files: [{ kind: "file", path: "f.m", executable: false, ...file }],
  });
  const [stage] = Object.values((await amara.api.call("getMatlabRun", { run })).batches);
  const { batch: loose } = await pool.run(bashJob("true"), as(amara));

  expect(await outcomeOf(amara, "setBatchTerms", { batch: node, isKept: true })).toBe("conflict");
  for (const batch of [workflow, stage]) {
    await pool.ok(["batch", "keep", String(batch)], as(amara));
    await pool.ok(["batch", "share", String(batch), "--user", "ben"], as(amara));
  }
  expect(await listedFor(ben, "only")).toEqual([stage, workflow]);
  expect((await ben.api.call("listMatlabRuns", {})).runs.map(({ id }) => id)).toEqual([run]);
  expect([await outcomeOf(ben, "getJob", { job: `${node}.0` }), await outcomeOf(ben, "getMatlabRun", { run })]).toEqual(
    ["done", "done"],
  );
  expect([await outcomeOf(ben, "copyMatlabRun", { run }), await outcomeOf(chen, "getMatlabRun", { run })]).toEqual([
    "forbidden",
    "not-found",
  ]);

  await amara.api.call("cancelBatch", { batch: stage });
  await amara.api.call("getMatlabRun", { run });
  await pool.api.call("setRules", { historyDays: 1e-9 });
  await pool.api.call("tidyStorage", {});
  const remaining = () =>
    Promise.all([workflow, node, stage, loose].map((batch) => outcomeOf(amara, "getBatch", { batch })));
  expect(await remaining()).toEqual(["done", "done", "done", "not-found"]);

  await pool.ok(["purge", String(workflow)], as(amara));
  await pool.ok(["batch", "keep", String(stage), "--stop"], as(amara));
  await pool.api.call("tidyStorage", {});
  expect(await remaining()).toEqual(Array(4).fill("not-found"));
  expect(await listedFor(ben, "only")).toEqual([]);
});
