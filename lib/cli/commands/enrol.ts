import { Command } from "commander";
import { wholeNumber } from "../arguments";
import { connect } from "../connection";
import { print } from "../terminal";

export const enrol = new Command("enrol")
  .description("print a token with which agents join a room")
  .requiredOption("--room <name>", "the room that the machines will join")
  .option("--uses <count>", "how many machines may use it", wholeNumber(1, 100_000), 1)
  .option("--valid-hours <count>", "for how many hours the token can add machines", wholeNumber(1, 8_784), 168)
  .action(async (options: { room: string; uses: number; validHours: number }) => {
    print((await connect().call("createEnrolment", options)).token);
  });
