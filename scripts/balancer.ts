import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

export const isReady = (portal: string): Promise<boolean> =>
  fetch(`${portal}/readyz`, { signal: AbortSignal.timeout(1_000) }).then(
    (response) => response.text().then(() => response.ok),
    () => false,
  );

/**
 * One address on loopback for several portals. New connections go to the one that last passed /readyz. It is the least
 * that a load balancer does: those to a portal that has frozen are left hanging.
 */
export async function startBalancer(portals: string[]): Promise<{ url: string; close(): void }> {
  const sockets = new Set<Socket>();
  let [leader = ""] = portals;
  const server = createServer((near) => {
    sockets.add(near);
    pipeline(near, connect(Number(new URL(leader).port), "127.0.0.1"), near, () => sockets.delete(near));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const watch = async (portal: string): Promise<void> => {
    for (; server.listening; await sleep(200)) if (await isReady(portal)) leader = portal;
  };
  for (const portal of portals) void watch(portal);
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
