import { Command } from "commander";
import { connect } from "../connection";
import { print } from "../terminal";

export const revoke = new Command("revoke")
  .description("end a machine's credential; its jobs run elsewhere")
  .argument("<machine>")
  .action(async (machine: string) => {
    await connect().call("revokeMachine", { machine });
    print(`Revoked ${machine}.`);
  });
