import type { FaultKind } from "./faults";

const PORTAL_AWAY: FaultKind[] = ["kill the portal", "kill PostgreSQL", "fill the portal's disk"];
const AGENT_AWAY: FaultKind[] = ["kill an agent", "cut an agent's link", "stall a link", ...PORTAL_AWAY];

/** Words that name a cause, with the faults of which they are true. */
const CAUSES: [words: RegExp, faults: FaultKind[]][] = [
  [/^Cannot reach the portal at \S+ \(.+\)\./, [...PORTAL_AWAY, "cut the user's link", "stall a link"]],
  [/^The portal is stopping\./, ["kill PostgreSQL", "fill the portal's disk"]],
  [/^The portal's disk is full/, ["fill the portal's disk"]],
  [/^The portal cannot reach its database\./, ["kill PostgreSQL"]],
  [/The machine's disk is full$/, ["fill an agent's disk"]],
  [/^The machine stopped answering$/, AGENT_AWAY],
  [/^The agent came back without it$/, AGENT_AWAY],
  [/^Its attempt on \S+ finished first$/, [...AGENT_AWAY, "skew the portal's clock"]],
];

/** A job that was sent ahead can be given back in a pool without any fault. */
const GIVEN_BACK = /^(It had been sent ahead|The job before it)\b/;

/** What a process that ends by itself may say last. */
const LAST_WORDS: typeof CAUSES = [
  [/no space left on device/i, ["fill the portal's disk", "fill an agent's disk"]],
  [/database|postgres/i, ["kill PostgreSQL"]],
  [/already using the database/, ["kill the portal"]],
];

const among =
  (causes: typeof CAUSES) =>
  (message: string, struck: Set<FaultKind>): boolean =>
    causes.some(([words, faults]) => words.test(message) && faults.some((fault) => struck.has(fault)));

/** Whether a message that a user has seen names something that was really done to the pool. */
export const namesItsCause = (message: string, struck: Set<FaultKind>): boolean =>
  GIVEN_BACK.test(message) || among(CAUSES)(message, struck);
export const explainsItsEnd = among(LAST_WORDS);
