import type { Capabilities, Capability } from "@/lib/model";
import type { Step } from "../prepare/step";

/** Those that belong to no step. */
const OF_EVERY_AGENT: Capability[] = ["select-outputs", "list-files", "evidence", "lines"];

/** What this agent offers on this machine, for its hello. */
export function capabilitiesOf(steps: Step[]): Capabilities {
  const capabilities: Capabilities = { offered: [...OF_EVERY_AGENT], unavailable: {} };
  for (const { capability, unavailable } of steps) {
    if (capability === undefined) continue;
    if (unavailable === undefined) capabilities.offered.push(capability);
    else capabilities.unavailable[capability] = unavailable;
  }
  return capabilities;
}
