import { Command } from "commander";
import { messageOf } from "@/lib/model";
import { VERSION } from "@/lib/protocol";
import { install, uninstall } from "./commands/install";
import { pause, resume, status } from "./commands/owner";
import { runCommand } from "./commands/run";
import { Fatal } from "./errors";

const program = new Command("gleaner-agent").description("Lends this machine to a Gleaner pool.").version(VERSION);

for (const command of [runCommand, install, uninstall, status, pause, resume]) program.addCommand(command);

program.parseAsync().then(
  () => process.exit(0),
  (error: unknown) => {
    process.stderr.write(`gleaner-agent: ${messageOf(error)}\n`);
    process.exit(error instanceof Fatal ? error.exitCode : 1);
  },
);
