import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { LiveLink } from "./live-link";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function started() {
  const sockets = [];
  const events = { changed: vi.fn(), connected: vi.fn(), failed: vi.fn(async () => {}) };
  const connect = () => {
    const socket = { sent: [], close: vi.fn(), send: (text) => socket.sent.push(JSON.parse(text)) };
    sockets.push(Object.assign(socket, { say: (updates) => socket.onmessage({ data: JSON.stringify(updates) }) }));
    return socket;
  };
  const link = new LiveLink(connect, events);
  link.start();
  return { link, sockets, events };
}

test("a laptop that wakes gives up its dead link within a second, and subscribes again on a new one", async () => {
  const { link, sockets, events } = started();
  sockets[0].say([]);
  const first = link.read("key", "getMe", {});
  await vi.advanceTimersByTimeAsync(0);
  sockets[0].say([[1, { reply: { name: "amara" } }]]);
  expect(await first).toEqual({ reply: { name: "amara" } });

  vi.setSystemTime(Date.now() + 3_600_000);
  await vi.advanceTimersByTimeAsync(1_000);
  expect([events.failed.mock.calls.length, sockets[0].close.mock.calls.length]).toEqual([1, 1]);
  await vi.advanceTimersByTimeAsync(1_000);
  sockets[1].say([]);
  await vi.advanceTimersByTimeAsync(0);
  expect(sockets[1].sent).toEqual([{ subscribe: [{ id: 2, name: "getMe", request: {} }], unsubscribe: [] }]);
});

test("a page does not wait for a proxy that accepts the link and passes nothing on", async () => {
  const { link, events } = started();
  const reply = link.read("key", "getMe", {});
  await vi.advanceTimersByTimeAsync(2_000);
  expect(await reply).toBeUndefined();
  await vi.advanceTimersByTimeAsync(12_000);
  expect([events.failed.mock.calls.length, events.connected.mock.calls.length]).toEqual([1, 0]);
});

test("a reply that was asked for again is not answered by the earlier subscription", async () => {
  const { link, sockets, events } = started();
  sockets[0].say([]);
  void link.read("key", "getMe", {});
  await vi.advanceTimersByTimeAsync(0);
  const again = link.read("key", "getMe", {});
  await vi.advanceTimersByTimeAsync(0);
  sockets[0].say([[1, { reply: { role: "user" } }]]);
  expect(events.changed).not.toHaveBeenCalled();
  sockets[0].say([
    [2, { reply: { role: "admin" } }],
    [2, { patch: [{ op: "add", path: "/name", value: "bo" }] }],
  ]);
  expect(await again).toEqual({ reply: { role: "admin", name: "bo" } });
});
