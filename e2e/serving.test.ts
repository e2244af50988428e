import { createHash } from "node:crypto";
import { once } from "node:events";
import { chmodSync, copyFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { connect } from "node:tls";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import WebSocket from "ws";
import { Client } from "@/lib/client";
import { UNSENSED } from "@/lib/model";
import { AGENT_PATHS } from "@/lib/protocol";
import { bashJob } from "./testing/fixtures";
import { range, ROOT, scratchFolder, textIn } from "./testing/folders";
import { lacks } from "./testing/optional";
import { CLI_FILE, TestPool } from "./testing/pool";
import { Running, succeed } from "./testing/running";

describe.skipIf(lacks("openssl"))("a portal with a certificate, behind a proxy (needs openssl)", () => {
  const cwd = scratchFolder();
  const tls = ["--tls-cert", join(cwd, "portal.pem"), "--tls-key", join(cwd, "portal.key")];
  const issue = (name, more = "") =>
    succeed(
      `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.pem${more}`.split(
        " ",
      ),
      { cwd },
    );
  const SIGNED = " -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1";
  const trust = { NODE_EXTRA_CA_CERTS: join(cwd, "ca.pem") };
  let pool, secureUrl;

  beforeAll(async () => {
    await issue("ca");
    await issue("portal", SIGNED);
    pool = await TestPool.start({ args: [...tls, "--behind-proxy"] });
    // The same port takes plain HTTP from this machine.
    secureUrl = pool.url;
    pool.url = textIn(pool.data, "portal.url").trim();
    pool.api = new Client(pool);
  });
  afterAll(async () => {
    await pool?.close();
    await succeed(["rm", "-r", cwd]);
  });

  test("an agent and a user move a job's files over HTTPS, and a browser's cookies are kept to it", async () => {
    expect([secureUrl, pool.url]).toEqual([expect.stringMatching(/^https:/), expect.stringMatching(/^http:/)]);
    const agent = await pool.agent("secure", { portal: secureUrl, args: ["--ca", trust.NODE_EXTRA_CA_CERTS] });
    const done = await pool.run(bashJob("head -c 1M /dev/zero >big"), { env: { ...trust, GLEANER_URL: secureUrl } });
    expect([done.code, textIn(done.cwd, "big").length]).toEqual([0, 1024 ** 2]);
    await agent.kill();
    const headers = await succeed(
      ["curl", "-si", "--noproxy", "*", "--cacert", "ca.pem", `${secureUrl}/api/auth/csrf`],
      { cwd },
    );
    expect(headers).toMatch(/set-cookie: __Host-next-auth.csrf-token=.*; Secure/i);
  });

  test("a user who does not trust the authority is told how to", async () => {
    const { stderr } = await pool.cli(["status"], { env: { GLEANER_URL: secureUrl } });
    expect(stderr).toContain("Set NODE_EXTRA_CA_CERTS");
  });

  test("its certificate, and a site's, are trouble once they have fewer days left than the limit", async () => {
    const site = { site: "grid", kind: "arc", coresPerNode: 1, portalUrl: secureUrl };
    const certificate = textIn(cwd, "portal.pem") + textIn(cwd, "portal.key");
    const access = { by: "rest", url: `${secureUrl}/arex`, authority: null };
    await pool.api.call("setSite", { ...site, access, secrets: { certificate } });
    const within = async (certificateDays) =>
      (await pool.api.call("setAlerts", { certificateDays, diskPercent: null })).troubles.map(({ cause }) => cause);
    expect(await within(29)).toEqual([]);
    expect((await within(31)).join()).toMatch(
      /^The portal's certificate expires .*,The certificate of the site grid expires/,
    );
    await pool.api.call("removeSite", { site: "grid" });
  });

  test("an admin lists the accounts", async () => {
    await pool.ok(["user", "add", "bo", "--email", "bo@example.edu"]);
    expect(await pool.ok(["user", "list"])).toMatch(/^bo +user +bo@example.edu +none yet$/m);
    await pool.ok(["user", "disable", "bo"]);
    expect(await pool.ok(["user", "list"])).toMatch(/^bo .* disabled$/m);
  });

  test("a wrong path is named in plain words", async () => {
    const file = join(cwd, "ca.pem");
    const absent = join(cwd, "absent");
    const [served, checked, updated] = await Promise.all([
      pool.cli(["serve", "--port", "0", "--data", file]),
      pool.cli(["doctor", "--data", file]),
      pool.cli(["room", "update", "lab", "--bundle", absent]),
    ]);
    expect(served.stderr).toContain("is a file, where a folder is needed");
    expect(checked.stdout).toMatch(/failed +Data folder .* is a file/);
    expect(updated.stderr).toBe(`There is no file or folder ${absent}.\n`);
  });

  test("a renewed certificate is used without a restart", async () => {
    await issue("renewed", `${SIGNED} -days 5`);
    for (const kind of ["pem", "key"]) copyFileSync(join(cwd, `renewed.${kind}`), join(cwd, `portal.${kind}`));
    const nameShown = async () => {
      const socket = connect({ host: "127.0.0.1", port: Number(new URL(pool.url).port), ca: textIn(cwd, "ca.pem") });
      await once(socket, "secureConnect");
      const name = socket.getPeerCertificate().subject.CN;
      socket.destroy();
      return name;
    };
    await expect.poll(nameShown).toBe("renewed");
  });

  test("doctor passes it with advice, and fails settings that cannot work without showing their secrets", async () => {
    chmodSync(pool.data, 0o755);
    await pool.api.call("getAlerts", {}); // This looks for trouble now, which saves waiting for the portal's timer.
    expect(await pool.json(["doctor", "--data", pool.data, ...tls])).toEqual(
      expect.arrayContaining([
        { check: "Data folder", result: "warning", detail: expect.stringContaining("chmod 700") },
        { check: "HTTPS", result: "warning", detail: "The certificate has 4 days left. Renew it." },
        {
          check: "Portal",
          result: "warning",
          detail: expect.stringMatching(/answers, and knows admin\n.*The portal's certificate expires/s),
        },
      ]),
    );
    const open = await pool.json(["doctor", "--data", pool.data, "--host", "0.0.0.0"], {
      env: { GLEANER_BEHIND_PROXY: "false" },
    });
    expect(open).toContainEqual({ check: "HTTPS", result: "warning", detail: expect.stringContaining("in the clear") });
    const env = { DATABASE_URL: `postgresql://pool:hunter22@localhost/x?host=${cwd}`, GLEANER_TOKEN: "wrong" };
    const { code, stdout } = await pool.cli(["doctor", "--data", pool.data, ...tls, "--tls-key", join(cwd, "ca.key")], {
      env,
    });
    expect([code, stdout.match(/^failed +\w+/gm)]).toEqual([
      1,
      ["failed  Database", "failed  HTTPS", "failed  Portal"],
    ]);
    expect(stdout).not.toContain("hunter22");
  });

  test("guesses at a password are counted for the address that the proxy gives", async () => {
    const guess = async (from) => {
      const body = JSON.stringify({ name: "nobody", password: "a wrong guess", label: "test" });
      const headers = { "x-forwarded-for": from };
      return (await fetch(`${pool.url}/api/sign-in/token`, { method: "POST", body, headers })).status;
    };
    await Promise.all(range(5).map((number) => guess(`10.9.9.${number}, 192.0.2.1`)));
    expect([await guess("192.0.2.1"), await guess("192.0.2.2")]).toEqual([429, 401]);
  });

  test("a user is answered while an agent floods the portal, long before its flood has been read", async () => {
    const { token } = await pool.api.call("createEnrolment", { room: "lab" });
    const credential = "c".repeat(40);
    await pool.api.post(AGENT_PATHS.enrol, { token, name: "noisy", credential });
    const socket = new WebSocket(pool.url + AGENT_PATHS.link, { headers: { authorization: `Bearer ${credential}` } });
    const send = (message) => socket.send(JSON.stringify(message));
    await once(socket, "open");
    const resources = { cpus: 1, memoryMiB: 1, diskKiB: 1, gpus: 0 };
    send({
      type: "hello",
      protocol: 1,
      version: "1",
      capabilities: [],
      resources,
      attributes: {},
      isolation: "sandbox",
      attempts: [],
    });
    await once(socket, "message");

    const heard = [];
    // The portal is stopped while the flood is sent, so that all of it is there before the user's request.
    pool.portal.child.kill("SIGSTOP");
    for (let count = 0; count < 20_000; count++) send({ type: "senses", senses: UNSENSED });
    send({ type: "ended", id: "9.9.9", end: { kind: "fault", reason: "The last of the flood" } });
    const answers = [
      once(socket, "message").then(() => heard.push("agent")),
      pool.api.call("getMe", {}).then(() => heard.push("user")),
    ];
    pool.portal.child.kill("SIGCONT");
    await Promise.all(answers);
    socket.terminate();
    expect(heard).toEqual(["user", "agent"]);
  });

  test("told to stop, it finishes an upload and answers those who wait, and has logged only JSON", async () => {
    const { batch } = await pool.submit(bashJob("true", "hold = true"));
    const waiting = pool.api.call("getBatch", { batch, afterRevision: 1_000 });
    const hash = createHash("sha256").update("one two").digest("hex");
    const headers = { authorization: `Bearer ${pool.token}`, expect: "100-continue" };
    const upload = request(`${pool.url}/api/v1/files?hash=${hash}`, { method: "POST", headers });
    upload.write("one");
    await once(upload, "continue");
    const metrics = await (await fetch(`${pool.url}/metrics`)).text();
    expect(metrics).toMatch(/^gleaner_api_request_seconds_count\{operation="submitBatch",status="200"\} [1-9]$/m);
    expect(metrics.split("\n")).toEqual(
      expect.arrayContaining([
        'gleaner_jobs{state="held"} 1',
        'gleaner_attempts_ended_total{state="finished"} 1',
        expect.stringMatching(/^gleaner_cores\{state="\w+"\} \d+$/),
        expect.stringMatching(/^gleaner_commit_seconds_count [1-9]/),
      ]),
    );

    const ended = pool.portal.kill();
    await pool.portal.says(/The portal is stopping/);
    const [reply] = await once(upload.end(" two"), "response");
    expect([await json(reply), await waiting]).toMatchObject([{ hash, sizeBytes: 7 }, { id: batch }]);
    const { code, stderr } = await ended;
    expect([
      code,
      stderr
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).msg),
    ]).toEqual([0, expect.arrayContaining(["The portal has started.", "The portal is stopping."])]);
  });

  test.skipIf(lacks("systemd-analyze"))("systemd accepts the unit (needs systemd-analyze)", async () => {
    const unit = textIn(ROOT, "examples", "gleaner.service").replace(/(?<=ExecStart=)\S+/, CLI_FILE);
    writeFileSync(join(cwd, "gleaner.service"), unit);
    const { code, stderr } = await new Running(["systemd-analyze", "verify", join(cwd, "gleaner.service")]).ended;
    expect([code, stderr.match(/.*gleaner.*/g)]).toEqual([0, null]);
  });
});
