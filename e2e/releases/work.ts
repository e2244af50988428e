// The work in a release's recording. Each function gives the paths whose answers must stay.

import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { USUAL_SOURCES } from "@/lib/model";
import { CondaChannel } from "@/scripts/conda-channel";
import { REGISTRY_READY, registryCommand, skopeoCopy, writeLayout } from "@/scripts/sample-images";
import { GREETER } from "../testing/channel";
import { writeFiles } from "../testing/folders";

const SCRIPT = '#!/bin/sh\necho "$1 of $(cat input.txt)"\nseq 5000 >"numbers.$1"\n[ "$1" != bad ]\n';
const COMMON = "executable = run.sh\ntransfer_input_files = input.txt\noutput = out.$(Cluster).$(Process)\nlog = log\n";
const description = (...lines) => ["include : common.sub", ...lines, ""].join("\n");

export async function until(isSo) {
  for (const end = Date.now() + 120_000; !(await isSo()); await sleep(100))
    if (Date.now() > end) throw new Error(`This has not come true in two minutes: ${isSo}`);
}

async function submit(pool, name, files) {
  writeFiles(pool.folder, { "run.sh": SCRIPT, "input.txt": "the input, é", "common.sub": COMMON, ...files });
  return JSON.parse(await pool.cli("submit", name, "--json")).batch;
}

const submitLines = (pool, ...lines) => submit(pool, "job.sub", { "job.sub": description(...lines) });

const untilFinished = ({ api }, batch) => until(async () => (await api.call("getBatch", { batch })).finishedAt);

async function pathsOfOutputs({ api }, batch) {
  const { outputs } = await api.call("listOutputs", { batch });
  return [
    `/batches/${batch}/outputs?content=true`,
    ...outputs.map((each) => `/batches/${each.batch}/outputs/${each.id}`),
  ];
}

/** One job succeeds and one fails. The batch is then kept and shared. */
export async function runBatch(pool) {
  const batch = await submitLines(pool, "arguments = $(Item)", "queue in (good, bad)");
  await untilFinished(pool, batch);
  const job = `${batch}.1`;
  await until(async () => JSON.stringify(await pool.api.call("listEvidence", { job })).includes("numbers.bad"));
  const readers = { groups: ["physics"], users: [] };
  await pool.api.call("setBatchTerms", {
    batch,
    isKept: true,
    readers,
    steerers: { groups: [], users: ["researcher"] },
  });
  return [
    ...[`/jobs/${job}`, `/jobs/${job}/evidence`, `/jobs/${job}/evidence/1/0/0`, `/jobs/${job}/evidence/1/0/1`],
    ...["events", "terms"].map((rest) => `/batches/${batch}/${rest}`),
    ...(await pathsOfOutputs(pool, batch)),
  ];
}

async function correct(pool, batch) {
  writeFiles(pool.folder, { "run.sh": SCRIPT.replace("!= bad", "!= worse") });
  await pool.cli("rerun", String(batch));
  await untilFinished(pool, batch);
  const revisions = [1, 2].flatMap((number) => [`revisions/${number}`, `revisions/${number}/file?path=run.sh`]);
  return [
    ...["revisions", ...revisions].map((rest) => `/batches/${batch}/${rest}`),
    ...(await pathsOfOutputs(pool, batch)),
  ];
}

export async function correctBatch(pool) {
  const batch = await submitLines(pool, "arguments = $(Item)", "queue in (good, bad)");
  await untilFinished(pool, batch);
  return [...(await correct(pool, batch)), `/jobs/${batch}.1`];
}

export async function correctWorkflow(pool) {
  const batch = await submit(pool, "flow.dag", {
    "node.sub": description("arguments = $(JOB)", "queue"),
    "flow.dag": "JOB first node.sub\nJOB bad node.sub\nPARENT first CHILD bad\n",
  });
  await untilFinished(pool, batch);
  return [...(await correct(pool, batch)), `/batches/${batch}/nodes`];
}

/** Enough short jobs for some to be sent ahead. */
export async function runShortJobs(pool) {
  const lines = "executable = /bin/true\ntransfer_executable = false\nqueue 30\n";
  const batch = await submit(pool, "short.sub", { "short.sub": lines });
  await untilFinished(pool, batch);
  return [`/jobs/${batch}.29`];
}

/** The usage report still counts it. */
export async function deleteBatch(pool) {
  const batch = await submitLines(pool, "arguments = deleted", "queue");
  await untilFinished(pool, batch);
  await pool.api.call("purgeBatch", { batch });
  return [];
}

/** One call fails, and succeeds in a second round. */
export async function correctMatlabRun(pool) {
  const model = (body) => ({ "model/twice.m": `function y = twice(k)\n${body}\ny = 2 * k;\nend\n` });
  writeFiles(pool.folder, model("if k == 2, error('No dose.'); end"));
  const { run } = JSON.parse(
    await pool.cli("matlab", "model/twice.m", "--set", "k=1:3", "--runtime", "octave", "--json"),
  );
  const read = () => pool.api.call("getMatlabRun", { run });
  await until(async () => (await read()).batches.calls);
  const id = String((await read()).batches.calls);
  await pool.cli("wait", id).catch(() => {}); // It exits with 1, for the call that has failed.
  writeFiles(pool.folder, model(""));
  await pool.cli("rerun", id, "--wait");
  return ["/matlab/runs", `/matlab/runs/${run}`, `/matlab/runs/${run}/results`];
}

export async function buildSoftware(pool) {
  const folder = join(pool.folder, "mirror");
  new CondaChannel(folder).add("greeter", "1.0", GREETER);
  const mirror = createServer(async ({ url }, response) => {
    const bytes = await readFile(join(folder, url)).catch(() => undefined);
    response.writeHead(bytes ? 200 : 404).end(bytes);
  });
  await once(mirror.listen(0, "127.0.0.1"), "listening");
  const useMirror = (condaMirror) => pool.api.call("setRules", { softwareSources: { ...USUAL_SOURCES, condaMirror } });
  await useMirror(`http://127.0.0.1:${mirror.address().port}`);
  await pool.cli("software", "add", "tools", "greeter");
  await pool.cli("software", "share", "tools", "--user", "researcher");
  const read = async () => JSON.parse(await pool.cli("software", "--json"))[0];
  await until(async () => (await read()).builds[0]?.state === "ready");
  await useMirror("https://mirror.invalid");
  mirror.close();
  const { id, builds } = await read();
  return ["/software", ...["lock", "log"].map((file) => `/software/${id}/builds/${builds[0].platform}/${file}`)];
}

export async function putDataSet(pool) {
  for (const rows of ["1\n", "1\n2\n"]) {
    writeFiles(pool.folder, { "survey/README": "A survey.\n", "survey/years/2020.csv": rows });
    await pool.cli("data", "put", "survey", "survey");
  }
  await pool.api.call("shareDataSet", { dataSet: 1, everyone: false, groups: ["physics"], users: [] });
  const { files } = await pool.api.call("listDataSetFiles", { dataSet: 1, version: 1 });
  const first = "/data-sets/1/versions/1/files";
  return [
    "/data-sets",
    first,
    "/data-sets/1/versions/2/files",
    ...files.flatMap(({ hash }) => (hash ? `${first}/${hash}` : [])),
  ];
}

/** The image has no program, to keep the recording small, so its job is held. */
export async function pullImage(pool) {
  const { said: host } = await pool.start(registryCommand(join(pool.folder, "registry")), REGISTRY_READY);
  const recipe = { layers: [[{ name: "note", content: "A layer.\n" }]], config: { Env: ["WORD=two words"] } };
  await skopeoCopy(await writeLayout(join(pool.folder, "layout"), recipe), `docker://${host}/tool:1`);
  await pool.api.call("setRules", { registries: [host] });
  const batch = await submitLines(
    pool,
    `container_image = docker://${host}/tool:1`,
    "+Wanted = false",
    "requirements = Wanted",
    "queue",
  );
  const isStored = (hash) => existsSync(join(pool.folder, "data", "files", hash.slice(0, 2), hash));
  await until(() => readdirSync(join(pool.folder, "layout", "blobs", "sha256")).some(isStored));
  await pool.api.call("holdBatch", { batch });
  // Its port means nothing once the recording is over.
  await pool.api.call("setRules", { registries: ["registry.invalid"] });
  return [`/batches/${batch}/template`];
}

/** The job is evicted, and then held with its snapshot. */
export async function takeSnapshot(pool) {
  const batch = await submit(pool, "long.sub", {
    "long.sh": "#!/bin/sh\necho begun >progress\nwhile :; do sleep 1; done\n",
    "long.sub": "executable = long.sh\nqueue\n",
  });
  const job = `${batch}.0`;
  const read = () => pool.api.call("getJob", { job });
  await until(async () => (await read()).attempts[0]?.state === "running");
  await sleep(2_000);
  await pool.api.call("setRoom", { room: "lab", start: "false", preempt: "true" });
  await until(async () => (await read()).state === "queued");
  await pool.api.call("holdJob", { job });
  await pool.api.call("setRoom", { room: "lab", preset: "dedicated" });
  const { events } = await pool.api.call("listEvents", { batch });
  if (!events.some(({ what }) => what.kind === "checkpointed"))
    throw new Error(`No snapshot was taken: ${JSON.stringify(events)}`);
  return [`/jobs/${job}`, `/batches/${batch}/events`];
}

/** Most of its jobs have no rows, and it has been edited. */
export async function holdLargeBatch(pool) {
  const batch = await submitLines(pool, "arguments = $RANDOM_INTEGER(1, 1000000)", "hold = true", "queue 1000");
  await pool.api.call("editBatch", { batch, attributes: { JobPrio: "5" } });
  await pool.api.call("editJob", { job: `${batch}.7`, attributes: { RequestMemory: "256" } });
  return [`/jobs/${batch}.7`, `/jobs/${batch}.999`, `/batches/${batch}/template`];
}

export async function holdInSharedFolder({ api }) {
  const values = { executable: "run.sh", should_transfer_files: "NO", hold: "true" };
  const settings = Object.entries(values).map(([key, value]) => ({ key, value }));
  const template = { version: 2, seed: 0, folder: "/srv/campus/a123", groups: [{ settings, copies: 1 }] };
  const { batch } = await api.call("submitBatch", { template });
  return [`/jobs/${batch}.0`, `/batches/${batch}/template`];
}

/** The agent runs these in the recorded conversation, with software, a data set and a secret. The first fails. */
export async function queueLastBatch(pool) {
  const needs = ["software = tools", "datasets = survey", "environment = DB_PASSWORD=typed-secret"];
  const batch = await submitLines(pool, ...needs, "arguments = $(Item)", "queue in (bad, last)");
  return [`/batches/${batch}/template`];
}
