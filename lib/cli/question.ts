import { openSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import { ReadStream } from "node:tty";

/** Undefined if there is nobody to ask, or they press Ctrl+C again. Standard input may have held the job's data. */
export async function answerTo(question: string): Promise<string | undefined> {
  if (!process.stderr.isTTY) return undefined;
  try {
    const input = new ReadStream(openSync(process.platform === "win32" ? "//./CONIN$" : "/dev/tty", "r+"));
    const reader = createInterface({ input, output: process.stderr });
    const stop = new AbortController();
    reader.on("SIGINT", () => stop.abort()).on("close", () => stop.abort());
    process.stderr.write("\n");
    const answer = await reader.question(question, { signal: stop.signal }).finally(() => {
      reader.close();
      input.destroy();
    });
    return answer.trim();
  } catch {
    return undefined;
  }
}
