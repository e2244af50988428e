import { once } from "node:events";
import { createServer } from "node:net";

/** Jobs call in and wait here, so a test knows which really run, without asking the portal and without timing. */
export class Gate {
  /** The id of each job that has called, once for each call. */
  arrivals = [];
  #waiting = new Map();
  #isOpen = false;
  #server = createServer((socket) => {
    socket.on("error", () => {}).on("close", () => this.#waiting.delete(socket));
    socket.once("data", (data) => {
      this.arrivals.push(data.toString().trim());
      if (this.#isOpen) socket.end("\n");
      else this.#waiting.set(socket, this.arrivals.at(-1));
    });
  });

  static async start() {
    const gate = new Gate();
    await once(gate.#server.listen(0, "127.0.0.1").unref(), "listening");
    return gate;
  }

  /** Bash that waits at the gate, and leaves what it is told in `$reply`. */
  get wait() {
    return `exec 3<>/dev/tcp/127.0.0.1/${this.#server.address().port}; echo $GLEANER_JOB_ID >&3; read -r reply <&3`;
  }

  /** A job that is killed drops out of this. */
  get waiting() {
    return [...this.#waiting.values()].sort();
  }

  release(reply = "") {
    for (const socket of this.#waiting.keys()) socket.end(`${reply}\n`);
    this.#waiting.clear();
  }

  open() {
    this.#isOpen = true;
    this.release();
  }
}
