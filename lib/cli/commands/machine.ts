import { Command } from "commander";
import { connect } from "../connection";
import { print } from "../terminal";

export const machine = new Command("machine").description("take a machine out of use, put it back, or wake it");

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

machine
  .command("wake")
  .description("have a neighbour send it a wake-up packet")
  .argument("<machine>")
  .action(async (chosen: string) => {
    const { by } = await connect().call("wakeMachine", { machine: chosen });
    print(`${by} is waking ${chosen}.`);
  });

machine
  .command("move")
  .description("put it in another room")
  .argument("<machine>")
  .argument("<room>")
  .action(async (chosen: string, room: string) => {
    await connect().call("setMachine", { machine: chosen, room });
    print(`${chosen} is in ${room}.`);
  });
