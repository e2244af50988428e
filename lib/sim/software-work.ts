// What users do with software, in a run with faults.

import { onAddSoftware, onBuildSoftware, onNameSoftware, onRemoveSoftware, type Pool } from "@/lib/engine";
import type { Instant, MachineFacts, SoftwareRecord, Template } from "@/lib/model";
import type { RandomChoices } from "./random-choices";
import { USERS, withSettings } from "./workload";

const SPEC = { channels: ["conda-forge"], conda: ["numpy"], pip: [], variables: {}, files: [] };

/** The second machine runs Windows, so that most pools need two builds. */
export const withPlatform = (facts: MachineFacts, number: number): MachineFacts => ({
  ...facts,
  attributes: { ...facts.attributes, Arch: '"X86_64"', ...(number === 1 && { OpSys: '"WINDOWS"' }) },
});

/** Each user has two pieces of software, which everyone may use. The portal adds one before the batch that names it. */
export function addAnySoftware(pool: Pool, choices: RandomChoices, now: Instant): SoftwareRecord {
  const owner = choices.pick(USERS);
  const id = `${owner}${choices.between(1, 2)}`;
  return onAddSoftware(pool, { id, owner, title: id, spec: SPEC }, now);
}

/** A program with a Unix path would keep the jobs from Windows. */
export const withSoftware = (template: Template, software: SoftwareRecord | undefined): Template =>
  software
    ? { ...withSettings(template, { executable: "python3", software: software.title }), software: software.id }
    : template;

export function tendSoftware(pool: Pool, choices: RandomChoices, now: Instant): void {
  const software = choices.pick([...pool.software.values()].filter(({ isRemoved }) => !isRemoved));
  if (!software) return;
  const remove = (): void => onRemoveSoftware(pool, software);
  const build = (): void => onBuildSoftware(pool, software, now);
  const name = (): void => onNameSoftware(pool, software, "tools");
  choices.pick([remove, remove, build, name])();
}
