// A job of a few milliseconds would leave its core idle for longer than it ran, while its result and the next order went to
// and fro. So its machine is sent the next jobs beforehand. Those are not matched: they are alike to the one that was. After
// two seconds a line is left to run out, and the matchmaker decides afresh who gets the core.

import { compareSubqueues, type Placement, type Subqueue } from "@/lib/matchmaker";
import { type Capability, type Instant, plus } from "@/lib/model";
import { takesJobs } from "../machines";
import { roughSecondsOf } from "../placement/run-times";
import type { Pool } from "../pool";
import { watchOf } from "../safeguards/watch";
import type { Attempt, Job, Line, Machine } from "../state";
import { recall } from "./recall";

const LINE_LIFE_MS = 2_000;
/** Enough for a few commits, each of which then has many results. */
const SECONDS_AHEAD = 0.4;
const LONGEST_LINE = 16;
const LEAST_SUCCESSES = 8;
/** With more failures, the safeguards move the batch's jobs about so often that most would be sent in vain. */
const MOST_FAILURES_PER_SUCCESS = 0.1;

export type SentAhead = Omit<Placement, "subqueue"> & { line: string };

/** How many jobs should wait behind one of this batch. None do on a machine that might fail them all. */
function lengthFor({ batch }: Job, machine: Machine): number {
  const { memo, counts } = batch.record;
  if ((memo.pace?.jobs ?? 0) < LEAST_SUCCESSES || !watchOf(batch).proven.has(machine.record.name)) return 0;
  if (counts.failed > counts.succeeded * MOST_FAILURES_PER_SUCCESS) return 0;
  return Math.min(Math.floor(SECONDS_AHEAD / roughSecondsOf(batch.record, machine.speed)), LONGEST_LINE);
}

export function shouldBeginLine(pool: Pool, job: Job, { offer, subqueue }: Placement): boolean {
  const machine = pool.machines.get(offer.name);
  const canWait = offer.capabilities.offered.includes("lines" satisfies Capability);
  return (
    machine !== undefined && canWait && !offer.reservation && subqueue.indices.size > 1 && lengthFor(job, machine) > 0
  );
}

export function feedLine(pool: Pool, line: Line, { subqueue, needs }: Placement, now: Instant): void {
  line.source = { subqueue, needs, until: now + LINE_LIFE_MS };
  pool.shortLines.add(line);
}

/** Whether enough work waits behind it that its result can share a later commit. A line that is running out needs nothing until it is empty. */
export function hasWorkBehind({ line, job, machine }: Attempt): boolean {
  if (!line?.source) return (line?.waiting.size ?? 0) > 0;
  return 2 * line.waiting.size > Math.max(lengthFor(job, machine), 2);
}

/** To be called after matching, so that free machines have had their jobs. The caller must start each before it asks for the next. */
export function* jobsToSendAhead(pool: Pool, most: number, now: Instant): Generator<SentAhead> {
  giveWayToClaims(pool, now);
  let sent = 0;
  for (const line of pool.shortLines) {
    for (let next; (next = nextFor(pool, line, now)); sent++) {
      if (sent >= most) return;
      yield next;
    }
    pool.shortLines.delete(line);
  }
}

function nextFor(pool: Pool, line: Line, now: Instant): SentAhead | undefined {
  const { holder, source, waiting, name } = line;
  const { job, machine, limits } = holder;
  if (!source) return undefined;
  const { subqueue, needs, until } = source;
  const { offer } = machine;
  const isOver = Math.abs(until - now) > LINE_LIFE_MS || now >= until;
  if (isOver || !offer || offer.reservation || !takesJobs(machine) || !pool.matchmaker.queue.has(subqueue))
    return (line.source = undefined);
  // Towards its end the lines get shorter, so that no core is left with much to do while the others are idle.
  const { counts, memo } = job.batch.record;
  const share = subqueue.indices.size / (counts.active - (memo.sentAhead ?? 0));
  if (waiting.size >= Math.min(lengthFor(job, machine), Math.floor(share))) return undefined;
  const { batchId, indices } = subqueue;
  return { batchId, index: indices.first ?? 0, offer, needs, limits, backfillFor: null, line: name };
}

/** Jobs that have come since, found no machine and come before a line's own, each end one line whose place would suit them. */
function giveWayToClaims(pool: Pool, now: Instant): void {
  const { queue } = pool.matchmaker;
  const seen = pool.claimsSeen;
  pool.claimsSeen = queue.subqueuesOpened;
  if (pool.lines.size === 0 || seen === queue.subqueuesOpened) return;
  const context = pool.contextAt(now);
  for (const claim of [...queue.byOwner.values()].flat().filter(({ serial }) => serial > seen)) {
    let left = claim.indices.size;
    for (const line of pool.lines.values()) {
      const { machine, node } = line.holder;
      if (!line.source || !machine.offer || !comesBefore(pool, claim, line.source.subqueue, now)) continue;
      if (!claim.shape.needsOn(machine.offer, context, plus(machine.free, node.resources))) continue;
      recall(pool, line);
      if (--left === 0) break;
    }
  }
}

function comesBefore({ matchmaker }: Pool, claim: Subqueue, own: Subqueue, now: Instant): boolean {
  const claimant = claim.shape.outline.owner;
  const { owner } = own.shape.outline;
  return claimant === owner ? compareSubqueues(claim, own) < 0 : matchmaker.shares.compare(claimant, owner, now) < 0;
}
