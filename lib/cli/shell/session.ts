// The user's end of a shell in a job.

import { spawnSync } from "node:child_process";
import WebSocket from "ws";
import type { Client } from "@/lib/client";
import type { FromShell, ShellRequest, ToShell, ToShellUser } from "@/lib/protocol/shell";
import { chunksOf, SendWindow, shellPath } from "@/lib/protocol/shell-flow";
import { EscapeWatch } from "./escape";

export type ShellEnd = Extract<FromShell, { kind: "exited" | "closed" }>;

/** The portal pings every ten seconds. */
const SILENCE_MS = 60_000;

/** A command whose output goes to a file or a pipe gets no terminal, which would change its line ends. */
export const wantsTerminal = (command: string[]): boolean =>
  process.stdin.isTTY === true && (command.length === 0 || process.stdout.isTTY === true);

const sizeOfWindow = (): { rows: number; columns: number } => ({
  rows: process.stdout.rows || 24,
  columns: process.stdout.columns || 80,
});

function requestFor(command: string[]): ShellRequest {
  const name = /^[\w.+-]{1,64}$/.exec(process.env.TERM ?? "")?.[0] ?? "xterm";
  return { command, terminal: wantsTerminal(command) ? { name, ...sizeOfWindow() } : undefined };
}

/** Joins this process's streams to a shell in a job. It reads nothing from standard input until the shell is open. */
export class ShellSession {
  readonly ended: Promise<ShellEnd>;
  private readonly socket: WebSocket;
  private readonly request: ShellRequest;
  private readonly window = new SendWindow();
  private last: ShellEnd | undefined;
  private isOpen = false;
  private readonly onResize = (): void => void this.sendInTurn({ kind: "resize", ...sizeOfWindow() });

  constructor(
    client: Client,
    job: string,
    command: string[],
    private readonly onOpened?: () => void,
  ) {
    this.request = requestFor(command);
    const headers = { authorization: `Bearer ${client.token}` };
    const socket = (this.socket = new WebSocket(client.url + shellPath(job), { headers, perMessageDeflate: false }));
    const silence = setTimeout(() => this.leave("The portal has stopped answering."), SILENCE_MS);
    socket.on("open", () => this.send({ kind: "open", ...this.request }));
    socket.on("ping", () => silence.refresh());
    socket.on("message", (data: Buffer) => this.receive(JSON.parse(data.toString()) as ToShellUser));
    socket.on("error", ({ message }) => this.leave(`No shell could be opened through ${client.url} (${message}).`));
    this.ended = new Promise((resolve) =>
      socket.on("close", () => {
        clearTimeout(silence);
        if (this.isOpen) this.stopInput();
        resolve(this.last ?? { kind: "closed", reason: "The connection to the portal was lost." });
      }),
    );
  }

  private receive(event: ToShellUser): void {
    switch (event.kind) {
      case "opened":
        this.onOpened?.();
        return this.startInput();
      case "output":
        return void process[event.stream].write(Buffer.from(event.content, "base64"), () =>
          this.send({ kind: "taken" }),
        );
      case "taken":
        return this.window.noteTaken();
      case "notice":
        return void process.stderr.write(`\r\n${event.text}\r\n`);
      default:
        this.last ??= event;
    }
  }

  private startInput(): void {
    this.isOpen = true;
    const { stdin, stdout } = process;
    if (this.request.terminal) {
      stdin.setRawMode(true);
      // Node's raw mode still turns a line feed into a new line, which spoils what programs such as editors draw.
      if (process.platform !== "win32") spawnSync("stty", ["-onlcr"], { stdio: ["inherit", "ignore", "ignore"] });
      stdout.on("resize", this.onResize);
    }
    this.carryInput().catch(() => {});
  }

  private async carryInput(): Promise<void> {
    const escape = this.request.terminal && new EscapeWatch();
    for await (const typed of process.stdin as AsyncIterable<Buffer>) {
      const bytes = escape ? escape.filter(typed) : typed;
      if (!bytes) return this.leave("You have left the shell.");
      for (const chunk of chunksOf(bytes)) {
        const sent = this.sendInTurn({ kind: "input", content: chunk.toString("base64") });
        // Keys are read on while a frozen shell takes none, so that the escape is still seen.
        if (!escape) await sent;
      }
    }
    await this.sendInTurn({ kind: "end-of-input" });
  }

  private stopInput(): void {
    const { stdin, stdout } = process;
    stdout.off("resize", this.onResize);
    if (this.request.terminal && !stdin.destroyed) stdin.setRawMode(false);
    stdin.destroy();
  }

  private leave(reason: string): void {
    if (this.isOpen) this.stopInput();
    this.last ??= { kind: "closed", reason };
    this.socket.terminate();
  }

  private async sendInTurn(event: ToShell): Promise<void> {
    await this.window.reserve();
    this.send(event);
  }

  private send(event: ToShell): void {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(event));
  }
}
