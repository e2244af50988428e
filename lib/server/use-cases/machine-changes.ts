import { chooseMachines, type ChosenMachines, consequencesOf, onChangeMachines } from "@/lib/engine";
import type { ReplyOf } from "@/lib/protocol";
import { byName, type UseCase } from "./use-case";

function present({ changing, passedOver }: ChosenMachines): ReplyOf<"changeMachines"> {
  const records = changing.map(({ record }) => record).sort(byName);
  return { machines: records.map(({ name }) => name), passedOver: passedOver.length };
}

export const previewMachineChange: UseCase<"previewMachineChange"> = ({ loop: { pool } }, change) => {
  const now = Date.now();
  const chosen = chooseMachines(pool, change, now);
  return Promise.resolve({ ...present(chosen), consequences: consequencesOf(pool, change, chosen, now) });
};

export const changeMachines: UseCase<"changeMachines"> = ({ run, audit }, change) =>
  run((pool, now) => {
    const rooms = new Map(Array.from(pool.machines.values(), (machine) => [machine, machine.record.room]));
    const chosen = onChangeMachines(pool, change, now);
    const reply = present(chosen);
    // The entry says which machines were changed, since the same filter will later choose others.
    const from = [...new Set(chosen.changing.map((machine) => rooms.get(machine)))];
    audit.note({ filter: undefined, count: reply.machines.length, rooms: from, machines: reply.machines });
    return reply;
  });
