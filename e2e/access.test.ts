import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import WebSocket from "ws";
import { USUAL_NEEDS } from "@/lib/formats";
import { baseName } from "@/lib/model";
import { AGENT_PATHS, API_ROOT, installerPath, INSTALLERS, operations } from "@/lib/protocol";
import { PROBE_PATHS } from "@/lib/server/http/probes";
import { addSimulatedRoom, simulatedBatch } from "@/scripts/demo/simulated-pc";
import { ECHO } from "./testing/echo";
import { sharedPool } from "./testing/fixtures";
import { ROOT, textIn } from "./testing/folders";
import { PASSWORD } from "./testing/pool";
import { signInForCookie } from "./testing/sessions";
// Every route, tried by everyone. The user owns batch 1, workflow 2, application 1, a token, a file and an upload; the
// machine holds a live attempt of theirs.

const CALLERS = ["nobody", "another user", "the user", "an agent"];
const PUBLIC = [200, 200, 200, 200];
const SIGNED_IN = [401, 200, 200, 401];
const OWN = [401, 404, 200, 401];
const ADMINS = [401, 403, 403, 401];
const AGENTS = [401, 401, 401, 200];

const PERIOD = "?from=2030-01-01&to=2030-01-02";
const TEMPLATE = {
  version: 1,
  seed: 0,
  groups: [
    {
      copies: 2,
      settings: Object.entries({ executable: "true", transfer_executable: "false", hold: "true" }).map(
        ([key, value]) => ({ key, value }),
      ),
    },
  ],
};
const APPLICATION = {
  definition: { ...ECHO, needs: { ...USUAL_NEEDS, gpus: 64 } },
  sharing: { everyone: false, groups: [], users: [] },
};
const TUS = { "tus-resumable": "1.0.0" };
const EMPTY_ZIP = Buffer.from("UEsFBgAAAAAAAAAAAAAAAAAAAAAAAA==", "base64");

/** The route, the status for each caller, and what to send. They run in this order, so what destroys comes last. */
const TABLE = [
  ["GET /healthz", PUBLIC],
  ["GET /readyz", PUBLIC],
  ["GET /metrics", PUBLIC],
  ["GET /api/v1/openapi.json", PUBLIC],
  ["GET /api/auth/{nextauth}", PUBLIC],
  ["POST /api/auth/{nextauth}", [400, 400, 400, 400]],
  ["POST /api/sign-in/password", [401, 401, 401, 401], { body: { secret: "guess", password: PASSWORD } }],
  ["POST /api/sign-in/token", [401, 401, 401, 401], { body: { name: "amara", password: "guess", label: "x" } }],
  [
    "POST /api/sign-in/change",
    [403, 403, 403, 403],
    { body: { name: "nobody", password: "guess", newPassword: PASSWORD } },
  ],
  ["POST /api/sign-in/begin", PUBLIC, { body: { label: "x" } }],
  ["POST /api/sign-in/collect", [404, 404, 404, 404], { body: { secret: "guess" } }],
  ["GET /api/v1/sign-ins/{code}", SIGNED_IN],
  // It can be answered only once.
  ["POST /api/v1/sign-ins/{code}", [401, 200, 404, 401], { body: { isApproved: false } }],
  ["GET /cli/gleaner.cjs", PUBLIC],
  ["GET /manual/files/docs/pool.png", PUBLIC],
  ...["GET", "POST", "PUT", "PATCH", "DELETE"].map((method) => [`${method} /api/v1/{unknown}`, [404, 404, 404, 404]]),

  ["POST /agent/v1/enrol", [401, 401, 401, 401], { body: { token: "guess", name: "new", credential: "n".repeat(32) } }],
  ["GET /agent/v1/gleaner-agent.cjs", PUBLIC],
  // They are public, and this pool has not built them.
  ...INSTALLERS.map((installer) => [`GET ${installerPath(installer)}`, [404, 404, 404, 404]]),
  ["GET /agent/v1/bundles/{bundle}", AGENTS],
  ["GET /agent/v1/attempts/{attempt}/inputs/{hash}", AGENTS],
  ["PUT /agent/v1/attempts/{attempt}/outputs/{hash}", AGENTS, { body: EMPTY_ZIP }],
  ["POST /agent/v1/attempts/{attempt}/url-requests", AGENTS, { body: { files: [] } }],
  ["GET /agent/v1/attempts/{attempt}/micromamba", [401, 401, 401, 404]],
  // Only an attempt that has ended has evidence.
  ["POST /agent/v1/attempts/{attempt}/evidence", [401, 401, 401, 404], { body: { files: [], notices: [] } }],
  ["PUT /agent/v1/attempts/{attempt}/evidence/{hash}", [401, 401, 401, 404], { body: EMPTY_ZIP }],
  ["GET /agent/v1/link", [401, 401, 401, 101]],

  ["POST /api/uploads", [401, 201, 201, 401], { headers: { ...TUS, "upload-length": "1" } }],
  ["HEAD /api/uploads/{upload}", OWN, { headers: TUS }],
  [
    "PATCH /api/uploads/{upload}",
    [401, 404, 204, 401],
    {
      body: Buffer.from("x"),
      headers: { ...TUS, "upload-offset": "0", "content-type": "application/offset+octet-stream" },
    },
  ],
  ["POST /api/v1/uploads/{upload}/finish", OWN],
  ["DELETE /api/uploads/{unfinished}", [401, 404, 204, 401], { headers: TUS }],
  ["GET /api/v1/files/{hash}", OWN],
  ["POST /api/v1/files/{hash}/unpack", OWN],
  ["POST /api/v1/files/missing", SIGNED_IN, { body: { hashes: [] } }],
  ["POST /api/v1/files/small", SIGNED_IN, { body: { contents: ["eA=="] } }],
  ["POST /api/v1/files", SIGNED_IN, { body: Buffer.from("x") }],
  ["PUT /api/v1/files/{begun}", [401, 409, 200, 401], { body: Buffer.from("x"), query: "?offset=0" }],
  ["POST /api/v1/files/{hash}/begin", SIGNED_IN, { body: { sizeBytes: 2 } }],

  ["GET /api/v1/data-sets", SIGNED_IN],
  ["GET /api/v1/data-sets/find", OWN, { query: "?name=amara/survey" }],
  ["POST /api/v1/data-sets", [401, 400, 200, 401], { body: () => dataSet }],
  ...["files", "files/{hash}", "archive"].map((rest) => [
    `GET /api/v1/data-sets/{dataSet}/versions/{version}/${rest}`,
    OWN,
  ]),
  ["PUT /api/v1/data-sets/{dataSet}/sharing", OWN, { body: APPLICATION.sharing }],
  ["DELETE /api/v1/data-sets/{dataSet}", OWN],

  ...[
    "me",
    "me/password",
    "tokens",
    "credentials",
    "batches",
    "jobs",
    "machines",
    "rooms",
    "totals",
    "notice",
    "rules",
    "shares",
    "examples",
    "applications",
    "software",
    "overview",
    "storage",
    "sites",
    "matlab/offers",
    "matlab/runs",
  ].map((name) => [`GET /api/v1/${name}`, SIGNED_IN]),
  ["GET /api/v1/usage", SIGNED_IN, { query: PERIOD }],
  ["GET /api/v1/usage.csv", SIGNED_IN, { query: PERIOD }],
  ["POST /api/v1/tokens", SIGNED_IN, { body: { label: "x" } }],
  ["DELETE /api/v1/tokens/{token}", OWN],
  ["DELETE /api/v1/credentials", OWN, { query: "?address=own.test" }],
  ["PUT /api/v1/credentials", SIGNED_IN, { body: { address: "data.test", kind: "token", secret: "x" } }],
  ["POST /api/v1/batches", SIGNED_IN, { body: { template: TEMPLATE } }],
  ["POST /api/v1/batches/finish-time", SIGNED_IN, { body: { template: TEMPLATE } }],
  ...["energy", "energy.csv"].map((path) => [`GET /api/v1/${path}`, SIGNED_IN, { query: PERIOD }]),
  ["POST /api/v1/batches/check", SIGNED_IN, { body: { template: TEMPLATE } }],
  ["POST /api/v1/workflows", [401, 400, 200, 401], { body: () => workflow }],
  ["POST /api/v1/examples/{example}/run", SIGNED_IN],

  ["POST /api/v1/matlab/runs", [401, 400, 200, 401], { body: () => matlab }],
  ...["", "/results", "/results.csv", "/results.mat"].map((rest) => [`GET /api/v1/matlab/runs/{run}${rest}`, OWN]),
  ["POST /api/v1/matlab/runs/{run}/copy", OWN],
  ["POST /api/v1/matlab/runs/{run}/revisions", OWN, { body: { calls: [] } }],
  ["GET /api/v1/matlab/runs/{run}/files", OWN],

  ["POST /api/v1/applications", SIGNED_IN, { body: APPLICATION }],
  ["GET /api/v1/applications/{application}", OWN],
  ["POST /api/v1/applications/{application}/run", OWN, { body: { values: {} } }],
  ["PUT /api/v1/applications/{application}", OWN, { body: APPLICATION }],
  ["DELETE /api/v1/applications/{application}", OWN],

  ["POST /api/v1/software", SIGNED_IN, { body: { from: "packages: scipy" } }],
  ["POST /api/v1/software/{software}/build", OWN],
  ["POST /api/v1/software/imports", SIGNED_IN, { body: { language: "R", names: [] } }],
  ["PUT /api/v1/software/{software}/names/{name}", OWN, { body: {} }],
  ["GET /api/v1/software/{software}/builds/{platform}/{file}", [401, 404, 404, 401]],
  ["DELETE /api/v1/software/{software}/names/{name}", OWN],
  ["DELETE /api/v1/software/{software}", OWN],

  ...[
    "",
    "/outputs",
    "/outputs/{output}",
    "/archive",
    "/download",
    "/jobs.csv",
    "/why",
    "/template",
    "/events",
    "/export",
    "/map",
    "/causes",
    "/histograms",
    "/safeguards",
    "/checks",
    "/terms",
    "/finish-time",
    "/revisions",
    "/revisions/{revision}",
  ].map((rest) => [`GET /api/v1/batches/{batch}${rest}`, OWN]),
  ["GET /api/v1/batches/{batch}/jobs", OWN, { query: "?indices=0" }],
  ["PATCH /api/v1/batches/{batch}/terms", OWN, { body: { isKept: true } }],
  ["GET /api/v1/batches/{workflow}/nodes", OWN],
  ["PUT /api/v1/draft", SIGNED_IN, { query: "?form=submit", body: { text: "{}" } }],
  ...["GET", "DELETE"].map((method) => [`${method} /api/v1/draft`, SIGNED_IN, { query: "?form=submit" }]),
  ["GET /api/v1/batches/{workflow}/revisions/{revision}/file", OWN, { query: "?path=w.dag" }],
  ["POST /api/v1/batches/{batch}/compare", OWN, { body: { files: [] } }],
  ["POST /api/v1/batches/{batch}/revisions/{revision}/compare", OWN, { body: { template: TEMPLATE } }],
  ["POST /api/v1/batches/{batch}/revisions", OWN, { body: { base: 1, isDryRun: true } }],
  ["PATCH /api/v1/batches/{batch}", OWN, { body: { attributes: {} } }],
  ...["copy", "hold", "release", "cancel", "rerun"].map((action) => [`POST /api/v1/batches/{batch}/${action}`, OWN]),
  ["GET /api/v1/jobs/{job}/files", [401, 404, 409, 401]],
  ...["", "/why", "/streams/{stream}", "/evidence"].map((rest) => [`GET /api/v1/jobs/{job}${rest}`, OWN]),
  ["GET /api/v1/jobs/{job}/evidence/{number}/{number}/{number}", [401, 404, 404, 401]],
  ["GET /api/v1/jobs/{job}/replay", OWN],
  ["GET /api/v1/jobs/{liveJob}/replay/{hash}", OWN],
  ["PATCH /api/v1/jobs/{job}", OWN, { body: { attributes: {} } }],
  ...["hold", "release", "cancel", "rerun"].map((action) => [`POST /api/v1/jobs/{job}/${action}`, OWN]),

  ...[
    "GET users",
    "POST users",
    "PATCH users/{user}",
    "POST users/{user}/link",
    "PATCH shares/{user}",
    "PATCH rules",
    "GET machines/{machine}",
    "PATCH machines/{machine}",
    "POST machines/{machine}/wake",
    "POST machines/{machine}/revoke",
    "POST machine-changes/preview",
    "POST machine-changes",
    "PUT notice",
    "DELETE notice",
    "PUT rooms/{room}",
    "DELETE rooms/{room}",
    "POST rooms/{room}/try",
    "POST rooms/{room}/update",
    "POST rooms/{room}/enrolments",
    "GET rooms/{room}/timetable",
    "PATCH rooms/{room}/timetable",
    "GET rooms/{room}/outlook",
    "POST rooms/{room}/compare",
    "POST rooms/{room}/closures",
    "DELETE rooms/{room}/closures",
    "GET sites/{site}",
    "PUT sites/{site}",
    "DELETE sites/{site}",
    "POST sites/{site}/test",
    "GET sites/{site}/pilots",
    "GET pilots/{pilot}",
    "POST pilots/{pilot}/cancel",
    "GET workload",
    "GET report",
    "GET report.csv",
    "GET history.swf",
    "GET installers",
    "GET enrolments",
    "DELETE enrolments/{enrolment}",
    "GET concerns",
    "GET samples",
    "GET dependents",
    "GET audit",
    "GET audit.csv",
    "GET storage/users",
    "POST storage/tidy",
    "POST backup",
    "GET pool.yaml",
    "POST pool/compare",
    "POST pool/apply",
    "GET backups",
    "POST backups",
    "PUT backups/schedule",
    "GET alerts",
    "PATCH alerts",
    "POST alerts/test",
  ].map((route) => [route.replace(" ", " /api/v1/"), ADMINS]),
  ["DELETE /api/v1/batches/{workflow}", OWN],
  ["DELETE /api/v1/files", SIGNED_IN],
];

let pool, amara, dataSet, workflow, matlab, values, tokens;

sharedPool(async (started) => {
  pool = started;
  const [bo, owner] = await Promise.all([pool.user("bo"), pool.user("amara")]);
  amara = owner;
  const upload = async (path, content) => ({
    kind: "file",
    path,
    executable: false,
    ...(await amara.api.call("uploadFile", {}, { bytes: new Blob([content]) })),
  });
  const input = await upload("in.zip", EMPTY_ZIP);
  const [pc] = await addSimulatedRoom(pool.api, { room: "lab" }, { prefix: "pc", count: 1, cpus: 1 });
  await amara.api.call("submitBatch", { template: simulatedBatch("Done", 1, { "MY.SimulatedSeconds": 0 }) });
  await pool.ok(["wait", "1"]);
  workflow = { file: "w.dag", files: [await upload("w.dag", "JOB a none.sub NOOP")] };
  await amara.api.call("submitWorkflow", workflow);
  await amara.api.call("submitBatch", {
    template: simulatedBatch("Live", 1, { "MY.SimulatedSeconds": 1e5, transfer_input_files: "in.zip" }),
    files: [input],
  });
  matlab = {
    settings: { entry: "f.m", runtime: "octave", seed: 1, needs: USUAL_NEEDS },
    files: [await upload("f.m", "x = 1;")],
  };
  const begin = async () =>
    baseName(
      (await send("POST /api/uploads", amara.token, { headers: { ...TUS, "upload-length": "1" } })).headers.get(
        "location",
      ),
    );
  dataSet = { name: "survey", files: [input] };
  values = {
    revision: 1,
    ...(await amara.api.call("putDataSet", dataSet)),
    begun: "b".repeat(64),
    run: (await amara.api.call("startMatlabRun", matlab)).run,
    nextauth: "csrf",
    site: "hpc",
    pilot: 1,
    unknown: "nothing/here",
    batch: 1,
    workflow: 2,
    job: "1.0",
    liveJob: "3.0",
    attempt: "3.0.1",
    output: 1,
    number: 1,
    stream: "stdout",
    example: "monte-carlo",
    user: "amara",
    machine: "pc-01",
    room: "lab",
    enrolment: "x",
    hash: input.hash,
    bundle: (await pool.api.call("updateRoom", { room: "lab" })).bundle,
    application: (await amara.api.call("createApplication", APPLICATION)).id,
    software: (await amara.api.call("addSoftware", { from: "packages: numpy" })).id,
    name: "mine",
    platform: "linux-64",
    file: "lock",
    token: (await amara.api.call("createToken", { label: "spare" })).id,
    code: (await pool.api.post("/api/sign-in/begin", { label: "x" })).code,
    upload: await begin(),
    unfinished: await begin(),
  };
  await amara.api.call("beginUpload", { hash: values.begun, sizeBytes: 2 });
  await amara.api.call("saveCredential", { address: "own.test", kind: "token", secret: "x" });
  tokens = [undefined, bo.token, amara.token, pc.credential];
});

function send(route, token, { body, query = "", headers } = {}) {
  const [method, path] = route.split(" ");
  const content = typeof body === "function" ? body() : body;
  return fetch(pool.url + path.replace(/\{(\w+)\}/g, (_, name) => values[name]) + query, {
    method,
    redirect: "manual",
    body: content && (Buffer.isBuffer(content) ? content : JSON.stringify(content)),
    headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
  });
}

async function statusOf(route, token, request) {
  if (!route.endsWith("/link") || route.includes("/api/")) {
    const response = await send(route, token, request);
    return response.arrayBuffer().then(() => response.status);
  }
  const socket = new WebSocket(pool.url + AGENT_PATHS.link, {
    headers: token ? { authorization: `Bearer ${token}` } : {},
  });
  const status = await new Promise((resolve) =>
    socket.on("open", () => resolve(101)).on("unexpected-response", (_, { statusCode }) => resolve(statusCode)),
  );
  socket.on("error", () => {}).terminate();
  return status;
}

const shapeOf = (route) => route.replace(/\{\w+\}|\[[\w.]+\]/g, "*");

test("the table has every route that there is", () => {
  const ofNext = readdirSync(join(ROOT, "app"), { recursive: true })
    .filter((path) => /route\.tsx?$/.test(path) && !path.startsWith("manual/files/"))
    .flatMap((path) =>
      textIn(ROOT, "app", path)
        .match(/(?<=(const|function|as) )(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\b/g)
        .map((method) => `${method} /${dirname(path)}`),
    );
  const ofTable = Object.values(operations).map(({ method, path }) => `${method} ${API_ROOT}${path}`);
  expect(
    TABLE.map(([route]) => shapeOf(route))
      .filter((route) => route.includes(" /api/"))
      .sort(),
  ).toEqual([...ofNext, ...ofTable].map(shapeOf).sort());
  const others = [
    ...Object.values(AGENT_PATHS).map((path) => (typeof path === "string" ? path : path("*", "*"))),
    ...INSTALLERS.map(installerPath),
    ...PROBE_PATHS,
    "/cli/gleaner.cjs",
    "/manual/files/docs/pool.png",
  ];
  expect(
    TABLE.map(([route]) => shapeOf(route).split(" ")[1])
      .filter((path) => !path.startsWith("/api/"))
      .sort(),
  ).toEqual(others.sort());
});

test.each(TABLE)("%s", async (route, expected, request) => {
  const statuses = {};
  for (const [position, caller] of CALLERS.entries())
    statuses[caller] = await statusOf(route, tokens[position], request);
  expect(statuses).toEqual(Object.fromEntries(CALLERS.map((caller, position) => [caller, expected[position]])));
});

test("a session's cookie changes nothing unless the request comes from the portal's own pages", async () => {
  const cookie = await signInForCookie(pool.url, "amara", PASSWORD);
  const from = (headers) =>
    statusOf("POST /api/v1/tokens", undefined, { body: { label: "x" }, headers: { cookie, ...headers } });
  expect(
    await Promise.all([{ origin: pool.url }, { origin: "http://elsewhere.example" }, { origin: "null" }, {}].map(from)),
  ).toEqual([200, 403, 403, 403]);
  expect(await statusOf("POST /api/uploads", undefined, { headers: { cookie, ...TUS, "upload-length": "1" } })).toBe(
    403,
  );
});

test("a page's scripts need a nonce that is never the same, and data may run nothing", async () => {
  const policyOf = async (path) => (await fetch(pool.url + path)).headers.get("content-security-policy");
  expect(await policyOf("/sign-in")).toMatch(/script-src 'nonce-[^']{20,}' 'strict-dynamic';/);
  expect(await policyOf("/sign-in")).not.toBe(await policyOf("/sign-in"));
  expect(await policyOf("/api/v1/batches/1/outputs/1")).toMatch(/default-src 'none'.*sandbox/);
});
