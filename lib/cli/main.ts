import { Command } from "commander";
import { messageOf } from "@/lib/model";
import { VERSION } from "@/lib/protocol";
import { enrol } from "./commands/enrol";
import { evalCommand } from "./commands/eval";
import { fetchCommand } from "./commands/fetch";
import { history, q } from "./commands/list";
import { login } from "./commands/login";
import { revoke } from "./commands/revoke";
import { room } from "./commands/room";
import { serve } from "./commands/serve";
import { status } from "./commands/status";
import { hold, release, rm } from "./commands/steer";
import { submit } from "./commands/submit";
import { user } from "./commands/user";
import { wait } from "./commands/wait";
import { tell } from "./terminal";

const program = new Command("gleaner").description("Runs batches of jobs on a campus's idle PCs.").version(VERSION);
for (const command of [submit, wait, fetchCommand, q, history, hold, release, rm, status, evalCommand, login]) {
  program.addCommand(command.helpGroup("For users:"));
}
for (const command of [serve, room, enrol, revoke, user]) program.addCommand(command.helpGroup("For admins:"));

// A reader such as `head` may have seen enough.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

try {
  await program.parseAsync();
} catch (error) {
  tell(messageOf(error));
  process.stderr.write("", () => process.exit(1));
}
