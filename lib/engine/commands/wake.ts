import { type Instant, Refusal } from "@/lib/model";
import { machineNamed } from "../machines";
import { Pool } from "../pool";
import { sendPacket, whyUnwakeable } from "../power/wake-up";

/** An admin's wake-up waits for no back-off and no rate. Gives the name of the machine that sends the packet. */
export function onWake(pool: Pool, { name }: { name: string }, now: Instant): string {
  const machine = machineNamed(pool, name);
  if (machine.link.state === "online" || machine.link.state === "suspect")
    throw new Refusal("conflict", `${name} is not asleep.`);
  const waker = sendPacket(pool, machine, 0, now);
  if (!waker) throw new Refusal("conflict", `${whyUnwakeable(machine)}.`);
  return waker.record.name;
}
