import { once } from "node:events";
import { connect, createServer } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { onTestFinished } from "vitest";

/** Stands between agents and the portal. It counts what comes down, and can stall an upload, end TLS or listen on a path. */
export async function startRelay(portal, { stallAfterBytesUp = Infinity, tls, path } = {}) {
  const relay = { bytesDown: 0, isStalled: false };
  const pass = (near) => {
    const far = connect(Number(new URL(portal).port), "127.0.0.1").on(
      "data",
      (data) => (relay.bytesDown += data.length),
    );
    let bytesUp = 0;
    near.on("data", (data) =>
      (bytesUp += data.length) > stallAfterBytesUp ? (relay.isStalled = true) : far.write(data),
    );
    near.on("error", () => {}).on("close", () => far.end());
    far.on("error", () => near.destroy()).pipe(near);
  };
  const server = tls ? createTlsServer(tls, pass) : createServer(pass);
  await once(server.listen(path ?? { port: 0, host: "127.0.0.1" }), "listening");
  onTestFinished(() => server.close());
  return Object.assign(relay, { url: `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}` });
}
