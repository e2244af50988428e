import { once } from "node:events";
import { createServer } from "node:net";
import { codeOf } from "../../errors";

/** Holds a name among all the machine's agents, until it is released or this one dies. Node has no file locks. */
export async function tryLock(name: string): Promise<(() => void) | undefined> {
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    await once(server.listen(`\0gleaner/${name}`), "listening");
    return () => server.close();
  } catch (error) {
    if (codeOf(error) === "EADDRINUSE") return undefined;
    throw error;
  }
}
