import * as z from "zod";
import { MACHINE_ACTIONS, SHOWN_STATUSES } from "@/lib/model";
import { count, machineName, roomName, text } from "../../common";
import type { Operation } from "./parts";

// Strict, since a misspelt condition that was ignored would choose every machine.
const filter = z
  .strictObject({
    names: z.array(machineName).max(100_000).optional(),
    room: roomName.optional(),
    status: z.enum(SHOWN_STATUSES).optional(),
    search: text(200).min(1).optional().describe("A part of the name, in any case."),
    constraint: text(10_000).optional().describe("An expression that must be true of the machine's ad."),
  })
  .describe("A machine must meet all that is given, so `{}` chooses every machine but those of pilots.");

const change = z
  .object({
    action: z.enum(MACHINE_ACTIONS),
    filter,
    reason: text(500).optional().describe("For `drain` and `disable`. It is shown wherever the machines are."),
    room: roomName.optional().describe("For `move`."),
  })
  .meta({ id: "MachinesChange" });

const chosen = z.object({
  machines: z.array(z.string()).describe("Those that the action changes."),
  passedOver: count.describe("How many more meet the filter, but are left as they are."),
});

export const machineChanges = {
  previewMachineChange: {
    method: "POST",
    path: "/machine-changes/preview",
    summary: "Which machines a change would reach, and what depends on them, without making it",
    adminOnly: true,
    changesNothing: true,
    body: change,
    response: chosen.extend({ consequences: z.array(z.string()) }),
  },
  changeMachines: {
    method: "POST",
    path: "/machine-changes",
    storage: "records",
    summary: "Drain, disable, enable, move, wake or revoke all the machines that meet a filter",
    adminOnly: true,
    body: change,
    response: chosen,
  },
} as const satisfies Record<string, Operation>;
