import { type Instant, type MachineRecord, NO_RESOURCES, Refusal } from "@/lib/model";
import { loseAttempts } from "../attempts";
import { addMachine, advertise } from "../machines";
import type { Pool } from "../pool";
import { admitAgent, pilotOfToken } from "../sites/agents";

export interface Enrol {
  tokenHash: string;
  name: string;
  /** The agent makes up its own credential, so that a lost reply costs nothing: it just asks again. */
  credentialHash: string;
}

/** A PC that was wiped may take its old name again, but not the name of one that is connected. */
export function onEnrol(pool: Pool, { tokenHash, name, credentialHash }: Enrol, now: Instant): MachineRecord {
  const repeated = pool.machinesByCredential.get(credentialHash);
  if (repeated) return repeated.record;
  const pilot = pilotOfToken(pool, tokenHash);
  if (pilot) {
    const { id, site, user } = pilot.record;
    const enrolledBy = user ?? pilot.site.record.createdBy;
    return join(pool, { name: admitAgent(pool, pilot), room: site, pilotId: id, credentialHash, enrolledBy }, now);
  }
  const enrolment = pool.enrolments.get(tokenHash);
  if (!enrolment || enrolment.usesLeft < 1 || enrolment.expiresAt <= now) {
    throw new Refusal(
      "unauthenticated",
      "The enrolment token is wrong, used up or expired. Make another with: gleaner enrol --room NAME",
    );
  }
  const known = pool.machines.get(name);
  if (known?.link.state === "online" || known?.pilot)
    throw new Refusal("conflict", `A machine called ${name} is already connected. Choose another --name.`);

  enrolment.usesLeft--;
  pool.journal.rows.enrolments.add(enrolment);
  return join(
    pool,
    { name, room: enrolment.room, pilotId: null, credentialHash, enrolledBy: enrolment.createdBy },
    now,
  );
}

type Joining = Pick<MachineRecord, "name" | "room" | "pilotId" | "enrolledBy"> & { credentialHash: string };

function join(pool: Pool, joining: Joining, now: Instant): MachineRecord {
  const membership = { ...joining, sleep: null, lastSeenAt: now };
  const machine =
    pool.machines.get(joining.name) ??
    addMachine(pool, {
      ...membership,
      admin: "enabled",
      adminReason: null,
      resources: NO_RESOURCES,
      attributes: {},
      isolation: "none",
      version: "",
      adapter: null,
      failedWakes: 0,
      setAside: null,
    });
  loseAttempts(pool, machine, "The machine was enrolled afresh", now);
  pool.machinesByCredential.delete(machine.record.credentialHash ?? "");
  pool.machinesByCredential.set(joining.credentialHash, machine);
  Object.assign(machine.record, membership);
  machine.link = { state: "offline" };
  advertise(pool, machine);
  pool.journal.rows.departures.delete(joining.name);
  pool.journal.rows.machines.add(machine.record);
  return machine.record;
}
