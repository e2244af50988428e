// What holds of builds and caches once a pool has come to rest.

import { currentRevisionOf } from "@/lib/engine";
import { assertThat } from "./assert-that";
import { checkNoJobLacksABuild } from "./oracle";
import type { World } from "./world";

export function checkSoftwareOutcome({ portal: { pool }, agents, now }: World): void {
  const awaited = [...pool.software.values()].flatMap(({ builds }) =>
    builds.flatMap((build) => (build.state === "building" ? build.batchId : [])),
  );
  const open = [...pool.batches.values()].flatMap((batch) =>
    currentRevisionOf(batch).plan.template.builds ? batch.record.id : [],
  );
  for (const id of awaited) assertThat(open.includes(id), `build ${id} has ended, and is still waited for`);
  for (const id of open) assertThat(awaited.includes(id), `build ${id} goes on, and its result would be of no use`);
  checkNoJobLacksABuild(pool, pool.contextAt(now));
  for (const { facts, trees } of agents)
    for (const hash of trees)
      assertThat(
        pool.machines.get(facts.name)?.cached?.has(hash) === true,
        `the portal does not know what is in the cache of ${facts.name}`,
      );
}
