import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { encode } from "next-auth/jwt";
import { expect, onTestFinished, test, vi } from "vitest";
import WebSocket from "ws";
import { JOB_STATES, seededRandom } from "@/lib/model";
import { LivePages } from "./live-pages";
import { NewsCollector } from "./news";
import { MOST_SUBSCRIPTIONS, OpenPage } from "./open-page";
import { Pacer } from "./pacer";
import { withStates } from "./progress";
import { Subscriptions } from "./subscription";

/** A portal with one reply, which is long enough to be sent as patches. */
function portalOf() {
  const portal = { figure: 0, reads: 0 };
  const call = async () => (portal.reads++, { reply: { figure: portal.figure, rest: "x".repeat(1_000) } });
  const subscriptions = new Subscriptions({ api: { call }, logError: console.error });
  const pages = [];
  return Object.assign(portal, {
    subscriptions,
    async open(name, subscribe = [{ id: 1, name: "getOverview", request: {} }]) {
      const socket = {
        bufferedAmount: 0,
        got: [],
        send: (bytes) => socket.got.push(JSON.parse(bytes)),
        terminate() {},
      };
      const page = new OpenPage(socket, {}, { name, role: "user" }, subscriptions);
      pages.push(page);
      await Promise.all(page.receive({ subscribe, unsubscribe: [] }));
      page.flush();
      return Object.assign(socket, { page });
    },
    async round() {
      const news = new NewsCollector().take();
      for (const each of subscriptions.all) each.hear(news);
      await Promise.all(subscriptions.all.filter(({ isDue }) => isDue).map((each) => each.update()));
      for (const page of pages) page.flush();
    },
  });
}

test("pages share one read of a reply, and are sent only what has changed", async () => {
  const portal = portalOf();
  const pages = [await portal.open("amara"), await portal.open("bo")];
  portal.reads = 0;
  await portal.round();
  portal.figure = 7;
  await portal.round();
  expect(portal.reads).toBe(2);
  for (const { got } of pages)
    expect(got.slice(1)).toEqual([[[1, { patch: [{ op: "replace", path: "/figure", value: 7 }] }]]]);
  for (const { page } of pages) page.end();
  expect(portal.subscriptions.all).toEqual([]);
});

test("nothing piles up for a slow reader, which later gets the reply as it is by then", async () => {
  const portal = portalOf();
  const slow = Object.assign(await portal.open("amara"), { bufferedAmount: 1 });
  await portal.open("bo");
  for (portal.figure = 1; portal.figure < 50; portal.figure++) await portal.round();
  expect(slow.got).toHaveLength(1);
  slow.bufferedAmount = 0;
  await portal.round();
  expect(slow.got.slice(1)).toMatchObject([[[1, { reply: { figure: 50 } }]]]);
});

test("costly replies that can wait take turns, the longest waiting first, and do not hold up cheap ones", async () => {
  let clockMs = 0;
  vi.spyOn(performance, "now").mockImplementation(() => clockMs);
  vi.spyOn(process, "cpuUsage").mockReturnValue({ user: 1e9, system: 0 });
  onTestFinished(() => vi.restoreAllMocks());
  const read = [];
  const waiting = (name, mayWaitUntil, costMs) => ({
    name,
    mayWaitUntil,
    refresh: async () => void (read.push(mayWaitUntil), (clockMs += costMs)),
  });
  const pacer = new Pacer();
  const forecasts = [3, 1, 2].map((since) => waiting("getFinishTime", since, 150));
  for (const due of [forecasts, [...forecasts, waiting("getHistograms", 9, 1)]]) {
    pacer.readSome(due);
    await new Promise(setImmediate);
  }
  expect(read).toEqual([1, 9]);
  clockMs += 60_000;
  pacer.readSome(forecasts.filter(({ mayWaitUntil }) => mayWaitUntil > 1));
  expect(read).toEqual([1, 9, 2]);
});

test("a page can follow only so many replies", async () => {
  const many = Array.from({ length: MOST_SUBSCRIPTIONS + 1 }, (_, id) => ({ id, name: "getOverview", request: {} }));
  const { got } = await portalOf().open("amara", many);
  expect(got[0].filter(([, { error }]) => error)).toMatchObject([
    [MOST_SUBSCRIPTIONS, { error: { code: "too-large" } }],
  ]);
});

test("nothing listens to commits unless a page is open, and a page that talks nonsense is cut off", async () => {
  const loop = new EventEmitter();
  const accounts = Object.assign(new EventEmitter(), { userOfSession: async () => ({ name: "amara", role: "user" }) });
  const live = new LivePages({ loop, accounts, log: console }, new EventEmitter(), "secret");
  const server = createServer().on("upgrade", (...request) => live.upgrade(...request));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  expect(loop.listenerCount("committed")).toBe(0);

  const origin = `http://127.0.0.1:${server.address().port}`;
  const cookie = `next-auth.session-token=${await encode({ token: { session: {} }, secret: "secret" })}`;
  const socket = new WebSocket(`${origin}/api/live`, { headers: { origin, cookie } });
  await once(socket, "message");
  expect(loop.listenerCount("committed")).toBe(1);
  socket.send('{"subscribe": [{"id": 1, "name": "constructor", "request": {}}], "unsubscribe": []}');
  await once(socket, "close");
  await vi.waitFor(() => expect(loop.listenerCount("committed")).toBe(0), { timeout: 30_000 });
});

test("a map that is carried forward is the one that would be read afresh", () => {
  const random = seededRandom("maps");
  const below = (count) => Math.floor(random() * count);
  const mapOf = (states) =>
    states.flatMap((state, from) => {
      const to = states.findIndex((other, at) => at > from && other !== state);
      return states[from - 1] === state ? [] : [[state, from, to < 0 ? states.length : to]];
    });
  const states = Array(30).fill("queued");
  let stretches = mapOf(states);
  for (let round = 0; round < 300; round++) {
    const changes = new Map(Array.from({ length: below(6) }, () => [below(30), JOB_STATES[below(3)]]));
    for (const [index, state] of changes) states[index] = state;
    stretches = withStates(stretches, changes);
    expect(stretches).toEqual(mapOf(states));
  }
});
