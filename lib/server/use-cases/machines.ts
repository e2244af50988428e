import { adToJson } from "@/lib/classad";
import {
  explainMachine,
  machineNamed,
  type MachineReport,
  onRevoke,
  onSetMachine,
  onWake,
  reportMachines,
  statusOf,
} from "@/lib/engine";
import { jobIdOf, type MachineRecord, Refusal } from "@/lib/model";
import type { Machine } from "@/lib/protocol";
import { checkEtag, etagOf } from "./etags";
import { presentAttempt } from "./present-jobs";
import { byName, timeText, type UseCase } from "./use-case";

function present({ ad, ...machine }: MachineReport): Machine {
  return { ...machine, ad: adToJson(ad), lastSeenAt: timeText(machine.lastSeenAt) };
}

const etagOfMachine = ({ admin, adminReason, room }: MachineRecord): string => etagOf({ admin, adminReason, room });

export const listMachines: UseCase<"listMachines"> = ({ loop }, { adTexts }) => {
  const machines = reportMachines(loop.pool, Date.now()).sort(byName);
  return Promise.resolve({
    machines: machines.map((each) => ({ ...present(each), adTexts: adTexts ? each.ad.toTexts() : undefined })),
  });
};

export const getMachine: UseCase<"getMachine"> = async ({ loop: { pool }, store }, { machine: name, history }) => {
  const attempts = history ? await store.attemptsOn(name, 50) : [];
  const machine = machineNamed(pool, name);
  const now = Date.now();
  const [report] = reportMachines(pool, now, [machine]);
  if (!report) throw new Refusal("not-found", `${name} has enrolled, but has never connected.`);
  return {
    ...present(report),
    adTexts: report.ad.toTexts(),
    etag: etagOfMachine(machine.record),
    status: statusOf(machine, pool.contextAt(now)),
    why: explainMachine(pool, machine, now),
    selftest: machine.selftest ? { ...machine.selftest, at: timeText(machine.selftest.at) } : null,
    history: attempts.map((attempt) => ({ ...presentAttempt(attempt), job: jobIdOf(attempt) })),
  };
};

export const revokeMachine: UseCase<"revokeMachine"> = async ({ run }, { machine }) => {
  await run((pool, now) => onRevoke(pool, { name: machine }, now));
  return {};
};

export const setMachine: UseCase<"setMachine"> = async ({ run }, { machine, etag, ...change }) => {
  await run((pool, now) => {
    checkEtag(`the machine ${machine}`, etag, etagOfMachine(machineNamed(pool, machine).record));
    onSetMachine(pool, { name: machine, ...change }, now);
  });
  return {};
};

export const wakeMachine: UseCase<"wakeMachine"> = async ({ run }, { machine }) => ({
  by: await run((pool, now) => onWake(pool, { name: machine }, now)),
});
