import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { codeOf } from "../../errors";
import { pipeNamed, pipeOf } from "./places";
import { openPipeToUsers } from "./win32/security";

/** Each agent also takes the first of these that is free, so that all can be found without knowing their folders. */
const SEATS = 16;
const seats = (): string[] => Array.from({ length: SEATS }, (_, seat) => pipeNamed(`control-${seat}`));

const closers = new Set<() => void>();

/** Listens for the PC's users, until `closePipes`. */
export async function servePipe(pipe: string, serve: (socket: Socket) => void): Promise<void> {
  const server = createServer((socket) => {
    // A name stays taken while any connection to it is open.
    const close = (): void => void socket.destroy();
    closers.add(close);
    serve(socket.unref().on("close", () => closers.delete(close)));
  });
  await once(server.unref().listen(pipe), "listening");
  closers.add(() => server.close());
  openPipeToUsers(pipe);
}

export function closePipes(): void {
  for (const close of closers) close();
  closers.clear();
}

export async function serveControlPipes(folder: string, serve: (socket: Socket) => void): Promise<void> {
  await servePipe(pipeOf(folder, "control"), serve);
  for (const seat of seats()) {
    try {
      return await servePipe(seat, serve);
    } catch (error) {
      if (codeOf(error) !== "EADDRINUSE") throw error;
    }
  }
}

/** Where the agent of that folder listens, or else where any might. */
export const controlPipes = (folder: string | undefined): string[] => (folder ? [pipeOf(folder, "control")] : seats());
