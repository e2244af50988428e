import type { Client } from "@/lib/client";
import { messageOf } from "@/lib/model";
import { answerTo } from "../question";
import { tell } from "../terminal";

/** What Ctrl+C does to a command that is waiting for its jobs. */
export class Interrupt {
  /** Nothing else may be printed until this settles, which it does only if the user chooses to go on waiting. */
  question: Promise<void> | undefined;

  constructor(
    private readonly client: Client,
    private readonly batch: number,
    private readonly work: "job" | "jobs",
  ) {
    process.on("SIGINT", this.onSignal);
  }

  private readonly onSignal = (): void => {
    if (this.question) return this.leave();
    this.question = this.ask().finally(() => (this.question = undefined));
  };

  private async ask(): Promise<void> {
    const them = this.work === "job" ? "it" : "them";
    const answer = await answerTo(`Cancel the ${this.work} (c), leave ${them} running (l), or go on waiting (Enter)? `);
    if (answer === "") return;
    if (!/^[cy]/i.test(answer ?? "")) return this.leave();
    try {
      await this.client.call("cancelBatch", { batch: this.batch });
    } catch (error) {
      tell(messageOf(error));
      return this.leave();
    }
    this.end(`Batch ${this.batch} is cancelled.`);
  }

  private leave(): void {
    const { batch, work } = this;
    this.end(
      `The ${work} of batch ${batch} ${work === "job" ? "goes" : "go"} on. For the files: gleaner wait ${batch}. For the output too: gleaner fetch ${batch} --to FOLDER. To cancel: gleaner rm ${batch}`,
    );
  }

  /** It dies of the signal as it would have, so that a shell's loop stops too. */
  private end(message: string): void {
    tell(message);
    process.off("SIGINT", this.onSignal);
    process.kill(process.pid, "SIGINT");
  }
}
