// What holds on a pilot's machine, and on no other.

import { CAMPUS, type Instant, type Resources } from "@/lib/model";
import type { Stay } from "./gangs/host";

export interface Posting {
  /** All that its site answers to. */
  siteNames: string[];
  /** A pilot takes either gangs or serial jobs, so that neither keeps the other's nodes waiting. */
  isForGangs: boolean;
  coresPerWorker: number;
  workerMemoryMiB: number;
  /** When its jobs must have ended. */
  endsAt: Instant;
}

/** What a job has to say about pilots. */
export interface Wishes {
  runAt: string | undefined;
  isParallel: boolean;
  stay: Stay;
  /** How long it had run when an earlier pilot's time was up. */
  outlastedMs: number;
}

/** Enough more that a job which no pilot can finish is soon no longer sent to one. */
export const AFTER_OUTLASTING = 1.25;

/** The time that a pilot must have left, as far as the job's own ad tells. */
export const leastStayMs = ({ stay, outlastedMs }: Wishes): number =>
  stay.walltimeMs < Infinity ? stay.walltimeMs : outlastedMs * AFTER_OUTLASTING;

export const mayRunAt = ({ runAt }: Pick<Wishes, "runAt">, siteNames: string[] | undefined): boolean =>
  runAt === undefined || (siteNames ? siteNames.includes(runAt) : runAt === CAMPUS);

export const workersFor = ({ coresPerWorker }: Posting, cpus: number): number => Math.ceil(cpus / coresPerWorker);

/** What a job that asks for so much would take, if it may run there. Without a posting the machine is on campus. */
export function needsUnder(
  posting: Posting | undefined,
  job: Wishes,
  asked: Resources,
  now: Instant,
): Resources | undefined {
  if (!mayRunAt(job, posting?.siteNames)) return undefined;
  if (!posting) return asked;
  if (posting.isForGangs !== job.isParallel || now + leastStayMs(job) >= posting.endsAt) return undefined;
  const workers = workersFor(posting, asked.cpus);
  if (asked.memoryMiB > workers * posting.workerMemoryMiB) return undefined;
  return { ...asked, cpus: workers * posting.coresPerWorker };
}
