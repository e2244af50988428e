import { isUtf8 } from "node:buffer";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import WebSocket, { WebSocketServer } from "ws";
import { run } from "@/scripts/throwaway-pool";
import { AGENT } from "../testing/pool";
import { until } from "./work";

/** The recording is made in a network namespace with no adapter. */
const NETWORK = { addresses: ["192.0.2.1"], adapter: { mac: "02:00:00:00:00:01", subnet: "192.0.2.0/24" } };
const OF_THE_CONNECTION = ["host", "connection", "content-length", "transfer-encoding"];

/** Bytes that are not text are kept in base64. */
const storable = (bytes) => (isUtf8(bytes) ? String(bytes) : { base64: bytes.toString("base64") });

/** All that passes between a real agent and the portal while the queued jobs run. */
export async function converse(pool) {
  const steps = [];
  const url = await startRecordingProxy(pool.url, steps);
  const folder = join(pool.folder, "pc");
  await run("rm", ["-r", join(folder, "cache")]);
  const flags = ["--portal", url, "--dir", folder, "--name", "pc", "--cpus", "1", "--enrol", "spent"];
  await pool.start([...AGENT, "run", ...flags], /Connected/);
  const count = (type) => steps.filter(({ portal }) => portal?.type === type).length;
  await until(() => count("ack") === 2);
  const { batches } = await pool.api.call("listBatches", {});
  await until(async () => (await pool.api.call("listEvidence", { job: `${batches[0].id}.0` })).files.length > 0);
  return steps.map((step) => (step.agent?.type === "hello" ? { agent: { ...step.agent, ...NETWORK } } : step));
}

async function startRecordingProxy(portalUrl, steps) {
  const proxy = createServer(async (request, response) => {
    const { method, url: path } = request;
    const body = await buffer(request);
    const sent = Object.entries(request.headers).filter(([name]) => !OF_THE_CONNECTION.includes(name));
    const { authorization, ...headers } = Object.fromEntries(sent);
    const reply = await fetch(portalUrl + path, { method, headers: sent, body: method === "GET" ? undefined : body });
    const answer = Buffer.from(await reply.arrayBuffer());
    const asked = { method, path, authorization, headers, body: storable(body) };
    steps.push({ request: asked, status: reply.status, answer: storable(answer) });
    response.writeHead(reply.status).end(answer);
  });
  new WebSocketServer({ server: proxy }).on("connection", (near, { url: path, headers: { authorization } }) => {
    const far = new WebSocket(portalUrl + path, { headers: { authorization } });
    const opened = once(far, "open");
    steps.push({ dial: { path, authorization } });
    far.on("message", (data) => steps.push({ portal: JSON.parse(data) }) && near.send(String(data)));
    near.on("message", (data) => steps.push({ agent: JSON.parse(data) }) && opened.then(() => far.send(String(data))));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${proxy.address().port}`;
}
