import { Command } from "commander";
import { connect } from "../connection";
import { print } from "../terminal";

export const machine = new Command("machine").description("take a machine out of use, or put it back");

for (const [name, admin, description] of [
  ["drain", "draining", "let its jobs finish, and give it no more"],
  ["disable", "disabled", "evict its jobs, and give it no more"],
  ["enable", "enabled", "give it jobs again"],
] as const) {
  const command = machine.command(name).description(description).argument("<machine>");
  if (admin !== "enabled") command.option("--reason <text>", "shown wherever the machine is");
  command.action(async (chosen: string, { reason }: { reason?: string }) => {
    await connect().call("setMachine", { machine: chosen, admin, reason });
    print(`${chosen} is ${admin}.`);
  });
}
