import { Command, Option } from "commander";
import type { Client } from "@/lib/client";
import { MACHINE_ACTION_WORDS } from "@/lib/client/machine-words";
import { countOf, invalid, type MachineAction, SHOWN_STATUSES, type ShownStatus, someOf } from "@/lib/model";
import type { RequestOf } from "@/lib/protocol";
import { answerTo } from "../question";
import { connect } from "../connection";
import { print, tell } from "../terminal";

export const machine = new Command("machine").description("take machines out of use, put them back, move or wake them");

interface Options {
  room?: string;
  status?: ShownStatus;
  search?: string;
  constraint?: string;
  all?: boolean;
  reason?: string;
  dryRun?: boolean;
  yes?: boolean;
}

type Change = RequestOf<"changeMachines">;

const DESCRIPTIONS: Record<MachineAction, string> = {
  drain: "let the machines' jobs finish, and give them no new jobs",
  disable: "evict the machines' jobs, and give them no new jobs",
  enable: "give drained or disabled machines jobs again",
  move: "put machines in another room, whose name comes last",
  wake: "wake sleeping machines, by packets from their neighbours",
  revoke: "take machines out of the pool, so that each needs a new token to join again",
};

for (const [action, description] of Object.entries(DESCRIPTIONS) as [MachineAction, string][]) {
  const command = machine.command(action).description(description);
  if (action === "move") command.usage("[options] [machines...] <room>").argument("<words...>");
  else command.argument("[machines...]");
  if (action === "drain" || action === "disable")
    command.option("--reason <text>", "why, which is shown beside the machines");
  command
    .option("--room <name>", "choose the machines in this room")
    .addOption(new Option("--status <status>", "choose the machines that have this status").choices(SHOWN_STATUSES))
    .option("--search <text>", "choose the machines that have this text in their names")
    .option("--constraint <expr>", "choose the machines whose ads make this expression true")
    .option("--all", "choose every machine")
    .option("--dry-run", "say what would happen, and change nothing")
    .option("-y, --yes", "do not ask for confirmation")
    .action((words: string[], options: Options) => act(action, words, options));
}

async function act(action: MachineAction, words: string[], options: Options): Promise<void> {
  const { room, status, search, constraint, all, reason, dryRun, yes } = options;
  const names = action === "move" ? words.slice(0, -1) : words;
  const hasFilter = (room ?? status ?? search ?? constraint) !== undefined;
  if (names.length === 0 && !hasFilter && !all)
    throw invalid(
      `Name the machines${action === "move" ? " and then the room" : ""}, or choose them with --room, --status, --search, --constraint or --all.`,
    );
  const filter = { names: names.length > 0 ? names : undefined, room, status, search, constraint };
  const change = { action, filter, reason, room: action === "move" ? words.at(-1) : undefined };
  const client = connect();
  const [only] = names;
  if (only !== undefined && names.length === 1 && !hasFilter && !dryRun && action !== "revoke")
    return changeOne(client, only, change);

  const { machines, passedOver, consequences } = await client.call("previewMachineChange", change);
  if (machines.length + passedOver === 0) throw invalid("No machine meets that filter.");
  const { verb, done } = MACHINE_ACTION_WORDS[action];
  const goal = change.room === undefined ? "" : ` to ${change.room}`;
  if (machines.length === 0) return print(["Nothing needs to change.", ...consequences].join(" "));
  const what = `${countOf(machines.length, "machine")}${goal}`;
  const lines = [
    `This would ${verb.toLowerCase()} ${what}: ${someOf(machines, dryRun ? Infinity : 20)}.`,
    ...consequences,
  ];
  for (const line of lines) (dryRun ? print : tell)(line);
  if (dryRun) return;
  if (!yes) await confirm(`${verb} ${what}?`);
  // By their names, so that it changes just those that were listed.
  const changed = await client.call("changeMachines", { ...change, filter: { names: machines } });
  print(`${done} ${countOf(changed.machines.length, "machine")}${goal}.`);
}

async function confirm(question: string): Promise<void> {
  const answer = await answerTo(`${question} (y/N) `);
  if (answer === undefined) throw invalid("Nothing was changed. To go ahead without being asked, add --yes.");
  if (!/^y/i.test(answer)) throw invalid("Nothing was changed.");
}

/** One machine that is named needs no confirming, since another command undoes each of these. */
async function changeOne(client: Client, name: string, change: Change): Promise<void> {
  const { action, reason, room } = change;
  if (action === "wake") return print(`${(await client.call("wakeMachine", { machine: name })).by} is waking ${name}.`);
  // A pilot's machine has no preview, and `setMachine` says best why anything else is refused.
  const preview = await client.call("previewMachineChange", change).catch(() => undefined);
  const admin = MACHINE_ACTION_WORDS[action].admin;
  await client.call("setMachine", { machine: name, admin, reason, room });
  print(`${name} is ${admin ?? `in ${room}`}.`);
  if (preview?.machines.length) preview.consequences.forEach((line) => tell(line));
}
