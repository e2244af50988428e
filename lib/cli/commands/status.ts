import { Command } from "commander";
import { noteOn } from "@/lib/client/machine-note";
import { formatBytes } from "@/lib/model";
import type { Machine } from "@/lib/protocol";
import { connect } from "../connection";
import { printJsonArray, printTable, tell } from "../terminal";

export const status = new Command("status")
  .description("list the pool's machines")
  .option("--json", "print each machine's ad")
  .action(async ({ json }: { json?: boolean }) => {
    const { machines } = await connect().call("listMachines", {});
    if (json) return printJsonArray(machines.map(({ ad }) => ad));
    if (machines.length === 0) return tell("The pool has no machines. An admin adds one with gleaner enrol.");
    printTable(
      ["MACHINE", "ROOM", "LINK", "SYSTEM", "CORES", "IN USE", "MEMORY", "ISOLATION", "VERSION", "NOTE"],
      machines.map(rowOf),
    );
  });

function rowOf(machine: Machine): (string | number)[] {
  const { name, room, link, ad, resources, free, isolation, enrolledBy } = machine;
  const memory = formatBytes(resources.memoryMiB * 1024 ** 2);
  const isolated = isolation === "none" ? `none (runs only the jobs of ${enrolledBy})` : isolation;
  return [
    name,
    room,
    link,
    `${String(ad.OpSys)} ${String(ad.Arch)}`,
    resources.cpus,
    resources.cpus - free.cpus,
    memory,
    isolated,
    machine.version,
    noteOn(machine),
  ];
}
