import { type AdTexts, ClassAdSyntaxError, parseExpr, references } from "@/lib/classad";
import {
  type Adapter,
  type AgentFaults,
  type AttemptPhase,
  type Capabilities,
  type Instant,
  invalid,
  type MachineFacts,
  type MachineRecord,
  NO_FAULTS,
  type Pc,
  Refusal,
  type Senses,
  UNSENSED,
  type ReconnectAction,
} from "@/lib/model";
import { interrupt } from "../attempts";
import { termsForAgent } from "../closures/older-agents";
import { allAttemptsOn } from "../lines/membership";
import { noteSenses } from "../placement/watch";
import { notePhase } from "../gangs/progress";
import { advertise, reoffer, roomOf, termsOf, vacateAll } from "../machines";
import type { Pool } from "../pool";
import { resize } from "../resize";
import { applyRoomLimits } from "../room-limits";
import { notePilotHello } from "../sites/agents";
import type { Connection, Machine } from "../state";
import { offerUpdate } from "./update-room";

export interface Hello extends Omit<MachineFacts, "name"> {
  credentialHash: string;
  connection: Connection;
  capabilities?: Capabilities["offered"];
  unavailable?: Capabilities["unavailable"];
  senses?: Senses;
  adapter?: Adapter;
  faults?: AgentFaults;
  bundle?: string;
  pc?: Pc;
  addresses?: string[];
  /** Until its deadline. */
  secondsLeft?: number;
  /** Everything that the agent is running or has in its spool. */
  attempts: { id: string; phase: AttemptPhase }[];
}

/** Takes a machine online, and settles the differences between its attempts and the pool's. */
export function onHello(pool: Pool, hello: Hello, now: Instant): void {
  const machine = pool.machinesByCredential.get(hello.credentialHash);
  if (!machine) throw new Refusal("unauthenticated", "The machine's credential has been revoked.");
  if (machine.link.state === "online" && machine.link.connection >= hello.connection) {
    if (machine.link.connection === hello.connection) return;
    throw new Refusal("conflict", "The machine has a newer connection.");
  }
  checkConstants(hello.attributes, "machine's");

  pool.tell(machine, { type: "dismiss", cause: "superseded" });
  noteSenses(pool, machine, hello.senses ?? UNSENSED, now);
  const { resources, attributes, isolation, version, adapter = null, faults = NO_FAULTS, bundle = null } = hello;
  const factsBefore = factsOf(machine.record);
  Object.assign(machine.record, { resources, attributes, isolation, version, adapter, sleep: null, lastSeenAt: now });
  machine.record.capabilities = { offered: hello.capabilities ?? [], unavailable: hello.unavailable ?? {} };
  // Other adapters, such as Docker's, look alike on every PC.
  if (hello.pc) machine.record.pc = { ...hello.pc, macs: adapter ? [adapter.mac] : [] };
  Object.assign(machine, { faults, bundle, addresses: hello.addresses ?? [], shrinksTo: undefined, hasLeft: false });
  if (machine.link.state === "waking") machine.wokenAt = now;
  machine.link = { state: "online", connection: hello.connection };
  pool.journal.rows.machines.add(machine.record);
  notePilotHello(pool, machine, hello.secondsLeft, now);
  const listed = new Set(hello.attempts.map(({ id }) => id));
  for (const attempt of allAttemptsOn(machine)) {
    if (!listed.has(attempt.id)) interrupt(pool, attempt, "lost", "The agent came back without it", now);
  }
  const verdicts = hello.attempts.map(({ id, phase }) => ({
    id,
    verdict: reconnectActionFor(pool, machine, id, phase, now),
  }));
  resize(pool, machine, resources);
  // Most hellos follow a sleep, and the ad is as it was.
  if (factsOf(machine.record) !== factsBefore || machine.pilot) advertise(pool, machine);
  else reoffer(pool, machine);
  const { name, enrolledBy } = machine.record;
  const room = termsOf(pool, roomOf(pool, machine));
  pool.tell(machine, { type: "welcome", name, room: termsForAgent(room, machine), enrolledBy, verdicts });
  offerUpdate(pool, machine);
  if (machine.record.admin === "disabled") vacateAll(pool, machine);
  else
    applyRoomLimits(
      pool,
      machine,
      room,
      hello.attempts.filter(({ phase }) => phase === "ended").map(({ id }) => id),
    );
}

/** All that the machine's offer is built from. */
const factsOf = ({ resources, attributes, isolation, version, capabilities }: MachineRecord): string =>
  JSON.stringify([resources, attributes, isolation, version, capabilities]);

function reconnectActionFor(
  pool: Pool,
  machine: Machine,
  id: string,
  phase: AttemptPhase,
  now: Instant,
): ReconnectAction {
  const attempt = pool.attemptOn(machine, id);
  if (!attempt) return "kill";
  if (phase === "ended") return "resend";
  // An order to leave may have been lost with the link.
  attempt.displacedBy = undefined;
  attempt.isOverRoomLimit = false;
  notePhase(pool, attempt, phase, now);
  return "keep";
}

/** Only constants: an attribute that read each job's would let one machine split the whole queue into single jobs. */
export function checkConstants(attributes: AdTexts, whose: string): void {
  try {
    for (const [name, text] of Object.entries(attributes)) {
      const { my, target, bare, opaque } = references(parseExpr(text));
      if (opaque || my.size + target.size + bare.size > 0)
        throw invalid(`The ${whose} attribute ${name} is not a constant.`);
    }
  } catch (error) {
    throw error instanceof ClassAdSyntaxError ? invalid(`The ${whose} ad is faulty: ${error.message}`) : error;
  }
}
