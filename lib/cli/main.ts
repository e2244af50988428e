import { Command } from "commander";
import { messageOf } from "@/lib/model";
import { VERSION } from "@/lib/protocol";
import { edit, prio } from "./commands/edit";
import { enrol } from "./commands/enrol";
import { evalCommand } from "./commands/eval";
import { fetchCommand } from "./commands/fetch";
import { history, q } from "./commands/list";
import { login } from "./commands/login";
import { machine } from "./commands/machine";
import { matlab, results } from "./commands/matlab";
import { energy, trace } from "./commands/reports";
import { revoke } from "./commands/revoke";
import { room } from "./commands/room";
import { serve } from "./commands/serve";
import { config, group, limit, share } from "./commands/shares";
import { shims } from "./commands/shims";
import { simulate } from "./commands/simulate";
import { site } from "./commands/site";
import { status } from "./commands/status";
import { hold, release, rerun, rm } from "./commands/steer";
import { submit } from "./commands/submit";
import { tail } from "./commands/tail";
import { user } from "./commands/user";
import { wait } from "./commands/wait";
import { when } from "./commands/when";
import { why } from "./commands/why";
import { runShim } from "./shims";
import { tell } from "./terminal";

const program = new Command("gleaner").description("Runs batches of jobs on a campus's idle PCs.").version(VERSION);
for (const command of [
  submit,
  matlab,
  results,
  wait,
  fetchCommand,
  q,
  history,
  why,
  when,
  energy,
  tail,
  hold,
  release,
  rm,
  rerun,
  prio,
  edit,
  status,
  evalCommand,
  shims,
  login,
]) {
  program.addCommand(command.helpGroup("For users:"));
}
for (const command of [serve, room, site, enrol, machine, revoke, user, share, group, limit, config, trace, simulate])
  program.addCommand(command.helpGroup("For admins:"));

// A reader such as `head` may have seen enough.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

try {
  // HTCondor's flags have one dash and may be cut short, which Commander cannot parse.
  await (process.argv[2] === "shim" ? runShim(process.argv.slice(3)) : program.parseAsync());
} catch (error) {
  tell(messageOf(error));
  process.stderr.write("", () => process.exit(1));
}
