// If a job's standard output were the file itself, `> /dev/stdout` would open that file again and empty it. So the job
// writes to pipes, and the agent appends what comes out of them to the files.

import { appendFile, appendFileSync, closeSync, constants, openSync, readSync } from "node:fs";
import { type OnReadOpts, Socket, type SocketConstructorOpts } from "node:net";
import { promisify } from "node:util";
import type { Workspace } from "../attempt/workspace";
import { codeOf } from "../errors";
import type { Pipes } from "./named-pipes";
import type { Command, JobProcess } from "./platform";

/** What a pipe holds. The job waits while it is full, so the agent never has more than this of a stream in memory. */
const PIPE_BYTES = 64 * 1024;
/** After a small read the agent waits for more to gather, so that it does not wake for every line of a talkative job. */
const SMALL_READ_BYTES = PIPE_BYTES / 4;
const LONGEST_WAIT_MS = 16;
/** More than an enlarged pipe holds. It ends the last reading even if a process has escaped and goes on writing. */
const MOST_FINAL_BYTES = 16 * 1024 ** 2;

/** Buffers are used again, since a new one for each short job would keep the garbage collector busy. */
const spareBuffers: Buffer[] = [];

const append = promisify(appendFile);

/** The paths of the pipes. Merged streams share one, which keeps their order. */
export interface OutputPipes {
  stdout: string;
  stderr: string;
}

/** The job has ended only once all that it wrote is in the files. If they cannot be written, it is killed. */
export function withOutputPipes(
  pipes: Pipes,
  workspace: Workspace,
  { mergeStreams, printsToStderr }: Pick<Command, "mergeStreams" | "printsToStderr">,
  start: (outputs: OutputPipes) => JobProcess,
): JobProcess {
  const copiers: PipeCopier[] = [];
  const finish = (copier: PipeCopier): Promise<void> => copier.finish().finally(() => pipes.giveBack(copier.pipe));
  try {
    const pipeTo = (file: string): string => {
      const copier = new PipeCopier(pipes.take());
      copiers.push(copier);
      copier.copyTo(file, () => job.kill());
      return copier.pipe;
    };
    const stdout = pipeTo(printsToStderr && !mergeStreams ? workspace.stderr : workspace.stdout);
    const job = start({ stdout, stderr: mergeStreams || printsToStderr ? stdout : pipeTo(workspace.stderr) });
    return withCopiers(job, copiers, finish);
  } catch (error) {
    for (const copier of copiers) finish(copier).catch(() => {});
    throw error;
  }
}

/** A job whose end, and whose dump, wait for the copiers. */
export function withCopiers(
  job: JobProcess,
  copiers: PipeCopier[],
  finish: (copier: PipeCopier) => Promise<void>,
): JobProcess {
  const flush = (): Promise<unknown> => Promise.all(copiers.map((copier) => copier.flush()));
  const { dump } = job;
  return {
    ...job,
    ended: job.ended.finally(() => Promise.all(copiers.map(finish))),
    dump: dump && ((folder, signal) => dump(folder, signal).finally(flush)),
  };
}

/** Opens the pipes for writing, for as long as it takes to start a process that inherits them. */
export function whileOpen<Result>(outputs: OutputPipes, use: (stdout: number, stderr: number) => Result): Result {
  const stdout = openSync(outputs.stdout, "w");
  const stderr = openSync(outputs.stderr, "w");
  try {
    return use(stdout, stderr);
  } finally {
    closeSync(stdout);
    closeSync(stderr);
  }
}

/** Opening both ends keeps the pipe from ever reading as closed, so that its writers can come and go. */
export const openToRead = (pipe: string): number => openSync(pipe, constants.O_RDWR | constants.O_NONBLOCK);

/** Gives the number of bytes, which is 0 if the pipe is empty for now. */
export function readWaiting(descriptor: number, buffer: Buffer): number {
  try {
    return readSync(descriptor, buffer);
  } catch (error) {
    if (codeOf(error) === "EAGAIN") return 0;
    throw error;
  }
}

export class PipeCopier {
  private readonly buffer = spareBuffers.pop() ?? Buffer.allocUnsafe(PIPE_BYTES);
  private readonly source: number;
  private readonly socket: Socket;
  /** It is opened at the first write, since many jobs print nothing. */
  private target: number | undefined;
  private writing: Promise<void> = Promise.resolve();
  private failure: Error | undefined;
  private waitMs = 0;
  private timer: NodeJS.Timeout | undefined;
  private isFlushing = false;
  private isFinishing = false;
  private file = "";
  private onFailure: (() => void) | undefined;

  constructor(readonly pipe: string) {
    this.source = openToRead(pipe);
    const options: SocketConstructorOpts & { onread: OnReadOpts } = {
      fd: this.source,
      writable: false,
      onread: { buffer: this.buffer, callback: (bytes) => this.onRead(bytes) },
    };
    this.socket = new Socket(options).on("error", (error) => this.fail(error));
  }

  /** Nothing may write to the pipe before this. */
  copyTo(file: string, onFailure: () => void): void {
    this.file = file;
    this.onFailure = onFailure;
    this.waitMs = 0;
  }

  /** For a pipe that goes on to the next job. This one's processes must be gone. */
  async closeFile(): Promise<void> {
    await this.flush().finally(() => this.closeTarget());
  }

  /** Copies what is in the pipe now, and goes on. */
  async flush(): Promise<void> {
    if (this.isFinishing) return this.writing;
    await this.copyWaiting();
    this.resume();
    if (this.failure) throw this.failure;
  }

  /** Copies what is in the pipe now. It does not wait for writers to close it, since one that escaped never would. */
  async finish(): Promise<void> {
    this.isFinishing = true;
    await this.copyWaiting();
    this.socket.destroy();
    spareBuffers.push(this.buffer);
    this.closeTarget();
    if (this.failure) throw this.failure;
  }

  private closeTarget(): void {
    if (this.target !== undefined) closeSync(this.target);
    this.target = undefined;
  }

  private copyWaiting(): Promise<void> {
    this.isFlushing = true;
    clearTimeout(this.timer);
    this.socket.pause();
    return (this.writing = this.writing.then(async () => {
      for (let total = 0; total < MOST_FINAL_BYTES && !this.failure;) {
        const bytes = readWaiting(this.source, this.buffer);
        if (bytes === 0) break;
        await this.write(bytes);
        total += bytes;
      }
    }));
  }

  private resume(): void {
    this.isFlushing = this.isFinishing;
    if (!this.isFlushing) this.socket.resume();
  }

  /** Gives false, which stops the reading until the buffer is free again. */
  private onRead(bytes: number): false {
    this.waitMs = bytes < SMALL_READ_BYTES ? Math.min(2 * this.waitMs || 0.25, LONGEST_WAIT_MS) : 0;
    this.writing = this.write(bytes).then(() => {
      if (this.isFlushing || this.failure) return;
      if (this.waitMs < 1) this.socket.resume();
      else this.timer = setTimeout(() => this.socket.resume(), this.waitMs);
    });
    return false;
  }

  private async write(bytes: number): Promise<void> {
    try {
      this.target ??= openSync(this.file, "a");
      const chunk = this.buffer.subarray(0, bytes);
      if (bytes < SMALL_READ_BYTES) appendFileSync(this.target, chunk);
      else await append(this.target, chunk);
    } catch (error) {
      this.fail(error as Error);
    }
  }

  private fail(error: Error): void {
    this.failure ??= error;
    this.onFailure?.();
  }
}
