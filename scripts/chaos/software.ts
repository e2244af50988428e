// The faults of a round with software, which are aimed at the PC that builds it and at one that unpacks it.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { RandomChoices } from "@/lib/sim/random-choices";
import { type FaultKind, FAULTS } from "./faults";
import type { Pc, Testbed } from "./testbed";

const AIMED = ["kill an agent", "kill an agent", "cut an agent's link", "fill an agent's disk"] as const;
/** Unpacking is over in a fraction of a second. */
const LOOK_EVERY_MS = 3;

export interface SoftwareFaults {
  atBuilder: FaultKind;
  atUnpacker: FaultKind;
  seed: string;
}

export const drawSoftwareFaults = (choices: RandomChoices): SoftwareFaults => ({
  atBuilder: choices.pick(AIMED),
  atUnpacker: choices.pick(AIMED),
  seed: String(choices.random()),
});

/** `strikeOthers` strikes the round's other faults, which come while the build is running too. */
export async function interruptSoftware(
  testbed: Testbed,
  { atBuilder, atUnpacker, seed }: SoftwareFaults,
  strikeOthers: () => Promise<unknown>,
  isOver: () => boolean,
): Promise<void> {
  const { mirror, pcs } = testbed;
  const choices = new RandomChoices(seed);
  const strike = async (kind: FaultKind, pc: Pc | undefined, moment: string): Promise<void> => {
    const fault = pc && FAULTS[kind]({ testbed: { ...testbed, pcs: [pc] }, choices, hasTime: false });
    console.log(`  ${moment}: ${fault?.what ?? "no PC was caught at it"}`);
    await fault?.strike();
  };

  const letBuildGoOn = mirror.hold();
  while (!mirror.isHoldingABuild && !isOver()) await sleep(20);
  const duringBuild = Promise.all([strike(atBuilder, await builderIn(testbed), "During the build"), strikeOthers()]);
  // A build that has survived the start of the faults installs and packs in the midst of them.
  await sleep(choices.between(0, 500));
  letBuildGoOn();
  await duringBuild;

  let unpacker: Pc | undefined;
  while (!isOver() && !(unpacker = pcs.find(isUnpacking))) await sleep(LOOK_EVERY_MS);
  await strike(atUnpacker, unpacker, "During the unpacking");
}

async function builderIn({ api, pcs }: Testbed): Promise<Pc | undefined> {
  const { jobs } = await api.call("listJobs", { states: "active" });
  return pcs.find(({ service }) => service.name === jobs[0]?.machine);
}

const isUnpacking = ({ folder }: Pc): boolean =>
  readdirSync(join(folder, "cache")).some((name) => name.endsWith(".draft"));
