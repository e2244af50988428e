// An agent ignores the fields of an order that it does not know. So whatever a job must not run without has a name here.
// The job is matched only to agents that offer it, and an agent declines an order that needs something that it lacks.

/** Each capability, with the words that complete "an agent that can ...". */
export const CAPABILITIES = {
  "select-outputs": "tell a job's results from the software that it has unpacked",
  evidence: "send what an attempt that did not succeed has printed and written",
  "no-network": "run a job in a sandbox with no network, and tell whether it tried to use one",
  "data-sets": "give a job its data sets",
  image: "run a job in an image",
  sif: "unpack a .sif image",
  "choose-gpus": "choose among its GPUs",
  scripts: "run +PreCmd and +PostCmd",
  software: "build and use software",
  "shared-folders": "run a job in a shared folder, under its user's account",
  "url-transfers": "use credentials, S3 and the OSDF, and send outputs to a URL",
  snapshot: "take and restore snapshots of a job's processes",
  shell: "open a shell in a job",
  "list-files": "show a running job's files",
  lines: "keep jobs waiting in line, and start each when the one before has ended",
} as const;

export type Capability = keyof typeof CAPABILITIES;

/** What an agent said in its hello. The names are plain text, since a newer agent knows more of them than this portal. */
export interface Capabilities {
  offered: string[];
  /** Those that the agent knows but that its machine does not allow, each with the reason. An update would not help. */
  unavailable: Record<string, string>;
}

export const NO_CAPABILITIES: Capabilities = { offered: [], unavailable: {} };
export const ALL_CAPABILITIES: Capabilities = { offered: Object.keys(CAPABILITIES), unavailable: {} };

export const missingCapabilities = (needs: readonly string[], { offered }: Capabilities): string[] =>
  needs.filter((name) => !offered.includes(name));

/** Whether the agent has never heard of the capability. */
export const needsUpdateFor = (name: string, { offered, unavailable }: Capabilities): boolean =>
  !offered.includes(name) && !Object.hasOwn(unavailable, name);

export const describeCapability = (name: string): string =>
  Object.hasOwn(CAPABILITIES, name) ? CAPABILITIES[name as Capability] : `do "${name}"`;

/** Why an agent must turn an order away, if it must. */
export function objectionToNeeds(needs: readonly string[], capabilities: Capabilities): string | undefined {
  const [name] = missingCapabilities(needs, capabilities);
  if (name === undefined) return undefined;
  const cause = needsUpdateFor(name, capabilities) ? "it needs an update" : capabilities.unavailable[name];
  return `The job needs an agent that can ${describeCapability(name)}, and this one cannot: ${cause}`;
}
