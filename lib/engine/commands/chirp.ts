import { type Chirp, entriesAfter, entryKeyOf, isRefusal } from "@/lib/model";
import type { Pool } from "../pool";
import type { Sender } from "../state";

/** Reads or changes what a gang's nodes share. Only a machine with a live node of that gang gets an answer. */
export function onChirp(pool: Pool, chirp: Sender & Chirp & { id: string; request: number }): void {
  const { id, request } = chirp;
  const attempt = pool.attemptOn(pool.machineOf(chirp), id);
  const shared = attempt?.record.shared;
  if (!attempt || !shared) return;
  const { record, node, machine } = attempt;
  const answer = { type: "chirped" as const, id, request };
  if (chirp.verb === "get") return pool.tell(machine, { ...answer, content: shared.entries[entryKeyOf(chirp)] });
  try {
    if (request > (shared.latest[node.number] ?? 0)) {
      record.shared = {
        entries: entriesAfter(shared.entries, chirp),
        latest: { ...shared.latest, [node.number]: request },
      };
      pool.journal.rows.attempts.add(record);
    }
    pool.tell(machine, answer);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    pool.tell(machine, { ...answer, error: error.message });
  }
}
