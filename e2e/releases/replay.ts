import { on, once } from "node:events";
import { expect } from "vitest";
import WebSocket from "ws";

const bytesOf = (stored) => (typeof stored === "string" ? Buffer.from(stored) : Buffer.from(stored.base64, "base64"));

const withoutTimes = (message) =>
  JSON.parse(JSON.stringify(message, (name, value) => (name === "EnteredCurrentStatus" ? undefined : value)));

/** Says what the old agent said. Today's portal may say more than the old one did, but nothing else. */
export async function replay(conversation, url) {
  let socket, next;
  for (const step of conversation) {
    const { dial, agent, portal, request } = step;
    if (agent) socket.send(JSON.stringify(agent));
    if (dial) {
      socket = new WebSocket(url + dial.path, { headers: { authorization: dial.authorization } });
      next = listenTo(socket);
      await once(socket, "open");
    }
    if (request) await repeatRequest(step, url);
    if (portal) expect(await next(portal.type)).toMatchObject(withoutTimes(portal));
  }
  socket.terminate();
}

/** Messages of different types may come in another order than they once did. */
function listenTo(socket) {
  const heard = on(socket, "message");
  const unread = [];
  return async (type) => {
    const position = () => unread.findIndex((message) => message.type === type);
    while (position() < 0) unread.push(JSON.parse((await heard.next()).value[0]));
    return unread.splice(position(), 1)[0];
  };
}

async function repeatRequest({ request: { method, path, authorization, headers, body }, status, answer }, url) {
  const reply = await fetch(url + path, {
    method,
    headers: { ...headers, authorization },
    body: body ? bytesOf(body) : undefined,
  });
  const isJson = reply.headers.get("content-type")?.includes("json");
  const read = (bytes) => (isJson ? JSON.parse(bytes) : bytes.toString("base64"));
  expect([reply.status, read(Buffer.from(await reply.arrayBuffer()))], path).toMatchObject([
    status,
    read(bytesOf(answer)),
  ]);
}
