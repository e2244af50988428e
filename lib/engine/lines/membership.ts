// Who is in which line. What that means for a machine's resources is in attempts.ts.

import type { Pool } from "../pool";
import { remember } from "../safeguards/watch";
import type { Attempt, Batch, Line, Machine } from "../state";

export const isWaitingInLine = (attempt: Attempt): boolean =>
  attempt.line !== undefined && attempt.line.holder !== attempt;

/** The first to join a line holds its allocation. */
export function joinLine(pool: Pool, attempt: Attempt, name: string): void {
  const line = pool.lines.get(name) ?? { name, holder: attempt, waiting: new Set() };
  pool.lines.set(name, (attempt.line = line));
  if (line.holder === attempt) return;
  line.waiting.add(attempt);
  pool.sentAhead.set(attempt.id, attempt);
}

/** If it held the allocation, this gives the attempt that holds it now, if there is one. */
export function leaveLine(pool: Pool, attempt: Attempt, line: Line): Attempt | undefined {
  const [next] = line.holder === attempt ? line.waiting : [attempt];
  if (!next) {
    pool.lines.delete(line.name);
    pool.shortLines.delete(line);
    return undefined;
  }
  line.waiting.delete(next);
  pool.sentAhead.delete(next.id);
  countSentAhead(pool, next.job.batch, -1);
  if (line.source) pool.shortLines.add(line);
  return next === attempt ? undefined : (line.holder = next);
}

export function countSentAhead(pool: Pool, batch: Batch, change: 1 | -1): void {
  remember(pool, batch, { sentAhead: (batch.record.memo.sentAhead ?? 0) + change || undefined });
}

/** Those that wait come first, so that none of them moves up while all are being ended. */
export const allAttemptsOn = ({ attempts }: Machine): Attempt[] => [
  ...[...attempts].flatMap(({ line }) => [...(line?.waiting ?? [])]),
  ...attempts,
];
