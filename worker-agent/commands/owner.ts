import { Command, InvalidArgumentError, Option } from "commander";
import { secondsIn } from "@/lib/model";
import { Fatal } from "../errors";
import { askAgents, type ControlRequest } from "../owner/control";

function duration(text: string): number {
  const seconds = secondsIn(text, "minutes");
  if (seconds === undefined) throw new InvalidArgumentError("Expected a time such as 30m, 2h or 1d.");
  return seconds * 1000;
}

function ownersCommand(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .addOption(new Option("--dir <folder>", "act only on the agent that runs in this folder").env("GLEANER_DIR"));
}

async function ask(request: ControlRequest, { dir }: { dir?: string }): Promise<void> {
  const answers = await askAgents(dir, request);
  if (answers.length === 0) throw new Fatal(`No agent is running${dir ? ` in ${dir}` : " on this PC"}.`);
  await new Promise((done) => process.stdout.write(answers.join("\n"), done));
}

export const status = ownersCommand("status", "say what this PC is doing for the pool").action(
  (options: { dir?: string }) => ask({}, options),
);
export const pause = ownersCommand("pause", "evict this PC's jobs, and take none for a while or until resumed")
  .argument("[duration]", "such as 30m or 2h", duration)
  .action((pauseMs: number | undefined, options: { dir?: string }) =>
    ask({ pause: pauseMs ?? "until resumed" }, options),
  );
export const resume = ownersCommand("resume", "end a pause").action((options: { dir?: string }) =>
  ask({ pause: 0 }, options),
);
