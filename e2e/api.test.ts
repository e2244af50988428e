import { statSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { expect, onTestFinished, test } from "vitest";
import { Client } from "@/lib/client";
import { operations } from "@/lib/protocol";
import { addSimulatedRoom, simulatedBatch } from "@/scripts/demo/simulated-pc";
import { bashJob, sharedPool } from "./testing/fixtures";
import { range } from "./testing/folders";
import { PASSWORD } from "./testing/pool";

let pool, amara, bo, first;
sharedPool(async (started) => {
  pool = started;
  [amara, bo] = await Promise.all([pool.user("amara"), pool.user("bo"), pool.agent("pc")]);
  const job = bashJob("echo small; seq 20000 > large.html", "transfer_input_files = secret.txt");
  first = await pool.run({ ...job, "secret.txt": "hers alone" });
});

const refused = (code) => ({ name: "ApiError", code });
const templateOf = (settings) => ({
  version: 1,
  seed: 0,
  groups: [{ copies: 1, settings: Object.entries(settings).map(([key, value]) => ({ key, value })) }],
});

test("the first start writes a token that only its owner can read, and the probes answer", async () => {
  expect(statSync(join(pool.data, "admin.token")).mode & 0o777).toBe(0o600);
  for (const path of ["/healthz", "/readyz"]) expect((await fetch(pool.url + path)).status).toBe(200);
  expect(await (await fetch(`${pool.url}/metrics`)).text()).toContain('gleaner_machines{link="online"} 1');
});

test("every route in the OpenAPI document answers 401 without credentials, before any validation", async () => {
  const { paths } = await (await fetch(`${pool.url}/api/v1/openapi.json`)).json();
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method, path]),
  );
  expect(routes).toHaveLength(Object.keys(operations).length);

  for (const [method, path] of routes) {
    const body = method === "get" ? undefined : "not JSON";
    const response = await fetch(pool.url + path.replace(/\{\w+\}/g, "nonsense"), {
      method: method.toUpperCase(),
      body,
    });
    expect([method, path, response.status, await response.json()]).toEqual([
      method,
      path,
      401,
      { error: { code: "unauthenticated", message: expect.any(String) } },
    ]);
  }
});

test("a user's lists hold nothing of another's", async () => {
  await expect(bo.api.call("listJobs", { batch: first.batch })).rejects.toMatchObject(refused("not-found"));
  expect(await bo.api.call("listBatches", {})).toEqual({ batches: [], next: null });
  expect(await bo.api.call("listBatches", { owner: "admin" })).toEqual({ batches: [], next: null });
  expect(await bo.api.call("listJobs", {})).toEqual({ jobs: [], next: null });
  const always = { from: "2000-01-01", to: "2100-01-01", user: "admin" };
  expect((await pool.api.call("getUsage", always)).rows).toMatchObject([{ key: "admin", attempts: 1 }]);
  expect(await bo.api.call("getUsage", always)).toEqual({ rows: [] });
});

test("knowing a file's hash does not give it to another user", async () => {
  const blob = await amara.api.call("uploadFile", {}, { bytes: new Blob(["hers alone"]) });
  const submission = {
    template: templateOf({ executable: "x" }),
    files: [{ kind: "file", path: "x", executable: true, ...blob }],
  };

  expect(await bo.api.call("findMissingFiles", { hashes: [blob.hash] })).toEqual({ missing: [blob.hash] });
  await expect(bo.api.call("submitBatch", submission)).rejects.toThrow("have not been uploaded");
});

test("small files are uploaded together, and are then the caller's alone", async () => {
  const texts = ["one of several", "", "x".repeat(32 * 1024), "one of several"];
  const { files } = await amara.api.call("uploadSmallFiles", { contents: texts.map((text) => btoa(text)) });

  const download = async ({ hash }) => (await amara.api.open("downloadFile", { hash })).text();
  expect(await Promise.all(files.map(download))).toEqual(texts);
  expect(await bo.api.call("findMissingFiles", { hashes: [files[0].hash] })).toEqual({ missing: [files[0].hash] });
  for (const contents of [[btoa("x".repeat(33 * 1024))], new Array(251).fill(""), ["not base64"]])
    await expect(amara.api.call("uploadSmallFiles", { contents })).rejects.toMatchObject({ code: "invalid" });
});

test("replies match their schemas", async () => {
  const always = { from: "2000-01-01", to: "2100-01-01" };
  await pool.ok(["data", "put", "tables", pool.project({ "a.csv": "1\n" })]);
  const requests = {
    findDataSet: { name: "tables" },
    getBatch: { batch: first.batch },
    getJob: { job: `${first.id}.0` },
    listOutputs: { batch: first.batch, content: true },
    listJobs: { ads: true },
    getBatchTerms: { batch: first.batch },
    getReplay: { job: `${first.id}.0` },
    getTemplate: { batch: first.batch },
    listEvents: { batch: first.batch },
    getUsage: always,
    getEnergy: always,
    getReport: always,
    getWorkload: always,
    getTimetable: { room: "lab" },
    getDependents: { kind: "room", name: "lab" },
    getOutlook: { room: "lab" },
    getFinishTime: { batch: first.batch },
    getMachine: { machine: "pc" },
    mapJobs: { batch: first.batch },
    getHistograms: { batch: first.batch },
    copyBatch: { batch: first.batch },
    getDraft: { form: "submit" },
    listRevisions: { batch: first.batch },
    getRevision: { batch: first.batch, revision: 1 },
    previewMachineChange: { action: "disable", filter: {} },
    tryPolicy: { room: "lab", preset: "office" },
    explainJob: { job: `${first.id}.0` },
    listCauses: { batch: first.batch },
    listEvidence: { job: `${first.id}.0` },
    listDownload: { batch: first.batch },
    readStream: { job: `${first.id}.0`, stream: "stdout" },
  };
  const plainLists = Object.keys(operations).filter(
    (name) => operations[name].method === "GET" && !operations[name].params && operations[name].response !== "bytes",
  );
  for (const name of [...plainLists, ...Object.keys(requests)]) {
    const reply = await pool.api.call(name, requests[name] ?? {});
    expect(operations[name].response.parse(reply), name).toEqual(reply);
  }
});

test("outputs download as attachments, one by one and as a zip", async () => {
  const { outputs } = await pool.api.call("listOutputs", { batch: first.batch });
  const response = await pool.api.open("downloadOutput", {
    batch: first.batch,
    output: outputs.find(({ role }) => role === "file").id,
  });
  const large = range(20_001).slice(1).join("\n") + "\n";
  expect(response.headers.get("content-disposition")).toBe('attachment; filename="large.html"');
  expect(await response.text()).toBe(large);

  const zip = unzipSync(
    new Uint8Array(await (await pool.api.open("downloadArchive", { batch: first.batch })).arrayBuffer()),
  );
  expect(Buffer.from(zip["batch-1/job-0/large.html"]).toString()).toBe(large);
  expect(Buffer.from(zip["batch-1/job-0/out.0"]).toString()).toBe("small\n");
});

test("a million jobs are queued without rows, listed from any point, and cancelled at once", async () => {
  const template = templateOf({
    executable: "true",
    transfer_executable: "false",
    arguments: "$(Process)",
    hold: "true",
  });
  template.groups[0].copies = 1_000_000;
  const submission = { template, key: "once" };
  const { batch } = await amara.api.call("submitBatch", submission);

  expect(await amara.api.call("submitBatch", submission)).toEqual({ batch, jobs: 1_000_000 });
  const { jobs } = await amara.api.call("listJobs", { after: `${batch}.999997` });
  expect(jobs.map(({ command }) => command)).toEqual([
    ["true", "999998"],
    ["true", "999999"],
  ]);
  expect(await amara.api.call("cancelBatch", { batch })).toEqual({ changed: 1_000_000 });
});

test("bad requests get the one error shape, and the portal carries on", async () => {
  const post = (body) =>
    fetch(`${pool.url}/api/v1/batches`, { method: "POST", body, headers: { authorization: `Bearer ${bo.token}` } });
  for (const body of [
    "{",
    "[]",
    JSON.stringify({ template: templateOf({ executable: "a\0b" }) }),
    "[".repeat(100_000),
  ]) {
    const response = await post(body);
    expect([response.status, (await response.json()).error.code]).toEqual([400, "invalid"]);
  }
  for (const path of ["me", "batches/%zz"])
    expect(await (await fetch(`${pool.url}/api/v1/${path}`, { method: "DELETE" })).json()).toHaveProperty("error.code");
  const asAdmin = { headers: { authorization: `Bearer ${pool.token}` } };
  expect((await fetch(`${pool.url}/api/v1/audit/csv`, asAdmin)).status).toBe(404);
  await expect(bo.api.call("uploadFile", { hash: "0".repeat(64) }, { bytes: new Blob(["x"]) })).rejects.toThrow(
    "does not match its hash",
  );
  expect(await bo.api.call("getMe", {})).toEqual({ name: "bo", role: "user" });
});

test("a token stops working when it is ended", async () => {
  const { id, secret } = await bo.api.call("createToken", { label: "laptop" });
  const laptop = new Client({ url: pool.url, token: secret });
  await expect(amara.api.call("deleteToken", { token: id })).rejects.toMatchObject(refused("not-found"));
  expect(await laptop.call("getMe", {})).toMatchObject({ name: "bo" });

  await bo.api.call("deleteToken", { token: id });
  await expect(laptop.call("getMe", {})).rejects.toMatchObject(refused("unauthenticated"));
});

test("there is no default password, a link works once, and guessing is limited", async () => {
  const signIn = (name, password) => pool.api.post("/api/sign-in/token", { name, password, label: "test" });
  for (const password of ["", "admin"])
    await expect(signIn("admin", password)).rejects.toMatchObject(refused("unauthenticated"));

  const secret = (await pool.api.call("createUser", { name: "chen" })).path.split("=")[1];
  await pool.api.post("/api/sign-in/password", { secret, password: PASSWORD });
  await expect(pool.api.post("/api/sign-in/password", { secret, password: "another password" })).rejects.toThrow(
    "has been used",
  );

  for (const guess of range(5))
    await expect(signIn("chen", `guess ${guess}`)).rejects.toMatchObject(refused("unauthenticated"));
  await expect(signIn("chen", PASSWORD)).rejects.toMatchObject(refused("busy"));
  expect(await signIn("Bo ", PASSWORD)).toHaveProperty("secret");
});

test("the audit log has what an admin does to another's batch, and not what users do to their own", async () => {
  const { batch } = await amara.api.call("submitBatch", {
    template: templateOf({ executable: "true", transfer_executable: "false", hold: "true" }),
  });
  await amara.api.call("holdBatch", { batch });
  await pool.api.call("getBatch", { batch });
  await expect(pool.api.call("editBatch", { batch, attributes: { Owner: '"admin"' } })).rejects.toThrow(
    "cannot be changed",
  );
  await pool.api.call("cancelBatch", { batch, reason: "too big" });
  expect((await pool.api.call("listAudits", { target: `batch ${batch}` })).entries).toMatchObject([
    { admin: "admin", action: "cancelBatch", detail: '{"reason":"too big"}' },
  ]);
  expect((await pool.api.call("listAudits", { target: "user bo" })).entries).toMatchObject([{ action: "createUser" }]);
});

test("a download with 15,000 of 20,000 jobs done is a whole archive that lists the rest (S4)", async () => {
  const pcs = await addSimulatedRoom(pool.api, { room: "simulated" }, { prefix: "fast", count: 10, cpus: 100 });
  onTestFinished(() => pcs.forEach((pc) => pc.switchOff()));
  const template = simulatedBatch("Most", 15_000, { "MY.SimulatedSeconds": 0 });
  template.groups.push({ copies: 5_000, settings: [{ key: "request_gpus", value: "1" }] });
  const { batch } = await amara.api.call("submitBatch", { template });
  await expect.poll(() => pool.counts(batch), { interval: 500 }).toMatchObject({ succeeded: 15_000, queued: 5_000 });

  const response = await amara.api.open("downloadArchive", { batch });
  // It cannot have been built first, since its length is not known.
  expect(response.headers.get("content-length")).toBeNull();
  const zip = unzipSync(new Uint8Array(await response.arrayBuffer()));
  expect(Object.keys(zip)).toHaveLength(15_002);
  expect(String(Buffer.from(zip[`batch-${batch}/job-14999.stdout.txt`]))).toBe(`Simulated job ${batch}.14999\n`);
  expect(String(Buffer.from(zip[`batch-${batch}/missing.txt`]))).toBe(
    "# 5,000 of 20,000 jobs had not succeeded. Their indices:\n15000-19999 queued\n",
  );
});
