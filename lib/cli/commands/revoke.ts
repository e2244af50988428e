import { Command } from "commander";
import { connect } from "../connection";
import { print } from "../terminal";

export const revoke = new Command("revoke")
  .description("take a machine out of the pool for good; its jobs run elsewhere")
  .argument("<machine>")
  .action(async (machine: string) => {
    await connect().call("revokeMachine", { machine });
    print(`Revoked ${machine}.`);
  });
