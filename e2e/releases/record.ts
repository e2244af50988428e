// `npm run record-release` keeps what this version stores and says, for every later version to be tested against.

import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync, constants } from "node:zlib";
import WebSocket, { WebSocketServer } from "ws";
import { VERSION } from "@/lib/protocol";
import { run, ThrowawayPool } from "@/scripts/throwaway-pool";
import { ECHO } from "../testing/echo";
import { writeFiles } from "../testing/folders";
import { AGENT, PASSWORD } from "../testing/pool";

const FILES = {
  "run.sh": '#!/bin/sh\necho "$1 of $(cat input.txt)"\nseq 5000 >"numbers.$1"\n[ "$1" != bad ]\n',
  "input.txt": "the input, é",
  "common.sub":
    "executable = run.sh\ntransfer_input_files = input.txt\noutput = out.$(Cluster).$(Process)\nlog = log\n",
  "ended.sub": "include : common.sub\narguments = $(Item)\nqueue in (good, bad)\n",
  "node.sub": "include : common.sub\narguments = $(JOB)\nqueue\n",
  "flow.dag": "JOB first node.sub\nJOB second node.sub\nPARENT first CHILD second\n",
  "held.sub": "include : common.sub\narguments = $RANDOM_INTEGER(1, 1000000)\nhold = true\nqueue 1000\n",
  "queued.sub": "include : common.sub\narguments = last\nqueue\n",
};

const ELSEWHERE = { addresses: ["192.0.2.1"], adapter: { mac: "02:00:00:00:00:01", subnet: "192.0.2.0/24" } };

/** Gives the paths whose answers must stay. */
async function fill(pool) {
  await pool.user("researcher", PASSWORD);
  writeFiles(pool.folder, FILES);
  await pool.cli("room", "set", "lab", "--policy", "dedicated");
  await pool.cli("room", "set", "library", "--policy", "classroom");
  await pool.cli("group", "set", "physics", "--weight", "3");
  await pool.cli("share", "set", "researcher", "--group", "physics", "--max-cores", "10");
  await pool.cli("site", "set", "hpc", "--kind", "slurm", "--cores-per-node", "8", "--no-enabled");
  const sharing = { everyone: true, groups: [], users: [] };
  const application = await pool.api.call("createApplication", { definition: ECHO, files: [], sharing });
  const agent = await pool.agent("lab", "pc", "--cpus", "1");
  await pool.cli("submit", "ended.sub", "--wait").catch(() => {});
  await pool.cli("submit", "flow.dag", "--wait");
  process.kill(agent);
  while ((await pool.api.call("getMachine", { machine: "pc" })).link === "online") await sleep(100);
  for (const file of ["held.sub", "queued.sub"]) await pool.cli("submit", file);
  return [
    ...["/batches", "/jobs?limit=8", "/jobs/1.1", "/jobs/5.999", "/batches/5/template", "/batches/1/events"],
    ...["/batches/1/outputs?content=true", "/batches/2/outputs", "/users", "/rooms", "/sites/hpc", "/audit"],
    `/applications/${application.id}`,
  ];
}

/** All that passes between a real agent and the portal while the queued job runs. */
async function converse(pool) {
  const steps = [];
  const proxy = createServer(async (request, response) => {
    const [{ method, url: path, headers }, body] = [request, await buffer(request)];
    const { authorization } = headers;
    const reply = await fetch(pool.url + path, {
      method,
      headers: { authorization },
      body: method === "GET" ? undefined : body,
    });
    const answer = Buffer.from(await reply.arrayBuffer());
    steps.push({
      request: { method, path, authorization, body: String(body) },
      status: reply.status,
      answer: String(answer),
    });
    response.writeHead(reply.status).end(answer);
  });
  new WebSocketServer({ server: proxy }).on("connection", (near, { url: path, headers: { authorization } }) => {
    const far = new WebSocket(pool.url + path, { headers: { authorization } });
    const opened = once(far, "open");
    steps.push({ dial: { path, authorization } });
    far.on("message", (data) => steps.push({ portal: JSON.parse(data) }) && near.send(String(data)));
    near.on("message", (data) => steps.push({ agent: JSON.parse(data) }) && opened.then(() => far.send(String(data))));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const flags = [
    "--portal",
    `http://127.0.0.1:${proxy.address().port}`,
    "--dir",
    join(pool.folder, "pc"),
    "--name",
    "pc",
  ];
  await run("rm", ["-r", join(pool.folder, "pc", "cache")]);
  await pool.start([...AGENT, "run", ...flags, "--cpus", "1", "--enrol", "spent"], /Connected/);
  while (steps.at(-1).portal?.type !== "ack") await sleep(10);
  // The recording machine's own addresses are nobody's business.
  return steps.map((step) => (step.agent?.addresses ? { agent: { ...step.agent, ...ELSEWHERE } } : step));
}

const folder = join(import.meta.dirname, VERSION);
if (existsSync(folder)) throw new Error(`${folder} exists. What a release has recorded is never changed.`);
const pool = new ThrowawayPool();
try {
  await pool.serve();
  const get = async (path) => {
    const reply = await fetch(`${pool.url}/api/v1${path}`, { headers: { authorization: `Bearer ${pool.token}` } });
    if (!reply.ok) throw new Error(`${path}: ${await reply.text()}`);
    return reply.json();
  };
  const paths = await fill(pool);
  await pool.cli("backup", "backup.tar");
  const answers = Object.fromEntries(await Promise.all(paths.map(async (path) => [path, await get(path)])));
  const [openapi, { token, portalPid }] = [await get("/openapi.json"), pool];
  // Stopped as by a crash, so that a later version must also read its log.
  process.kill(portalPid, "SIGSTOP");
  await run("tar", ["-cf", "data.tar", "--owner=0", "--group=0", "--exclude=portal.url", "data"], { cwd: pool.folder });
  process.kill(portalPid, "SIGCONT");
  const conversation = await converse(pool);

  mkdirSync(folder);
  const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };
  for (const name of ["data.tar", "backup.tar"])
    writeFileSync(join(folder, `${name}.br`), brotliCompressSync(readFileSync(join(pool.folder, name)), { params }));
  for (const [name, value] of Object.entries({ openapi, conversation, pool: { token, answers } }))
    writeFileSync(join(folder, `${name}.json`), `${JSON.stringify(value)}\n`);
} finally {
  await pool.close();
}
process.exit();
