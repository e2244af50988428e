import { checkInvariants, loadPool, type Pool } from "@/lib/engine";
import type { Instant } from "@/lib/model";
import { assertThat } from "./assert-that";
import type { MemoryDatabase } from "./memory-database";

/** To be called when everything is committed. */
export function checkReload(pool: Pool, database: MemoryDatabase, now: Instant): void {
  const reloaded = loadPool(database.load(), pool.settings, now);
  checkInvariants(reloaded);
  assertThat(lasting(reloaded) === lasting(pool), "a reload does not reproduce the state");
}

/** All of a pool's state but its links, in a fixed order. */
export function lasting(pool: Pool): string {
  const batches = [...pool.batches.values()];
  const parts = [
    [pool.lastBatchId, pool.lastPilotId],
    ...pool.rooms.values(),
    ...pool.enrolments.values(),
    ...pool.software.values(),
    ...[...pool.sites.values()].map(({ record, room, pilots }) => [
      record,
      room,
      [...pilots].map((each) => each.record),
    ]),
    ...[...pool.pilots.values()].map(({ record, machines }) => [record.id, machines.size]),
    ...pool.keyedBatches.keys(),
    pool.rules,
    ...pool.matchmaker.shares.records.values(),
    ...[...pool.workflows.values()].map(({ record, nodes, files }) => [
      record,
      nodes.map((node) => [node.record, node.batch?.id]),
      [...files],
    ]),
    ...[...pool.machines.values()].map(({ record, free }) => [record, free]),
    ...batches.map(({ record, rowless }) => [record, rowless.ranges()]),
    ...batches.flatMap(({ jobs }) => [...jobs.values()].map(({ record }) => record)),
    ...[...pool.attempts.values(), ...pool.sentAhead.values()].map(({ record }) => record),
  ];
  return parts
    .map((part) => JSON.stringify(part))
    .sort()
    .join("\n");
}
