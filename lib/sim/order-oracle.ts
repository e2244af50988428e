// What an order must hold, worked out from the committed rows alone.

import { ClassAd } from "@/lib/classad";
import { attemptIdOf, type AttemptRecord, jobIdOf, type MachineFacts, type WorkOrder } from "@/lib/model";
import { assertThat } from "./assert-that";
import { attemptThatBuilt } from "./build-watcher";
import type { MemoryDatabase } from "./memory-database";

/** Each corrected template has its own number in this attribute. */
export const REVISION_MARK = "RevisionMark";

export function platformOf({ attributes, isolation }: Pick<MachineFacts, "attributes" | "isolation">): string {
  if (attributes.OpSys === '"WINDOWS"') return "win-64";
  return isolation === "sandbox" ? "linux-64" : "linux-64-no-sandbox";
}

export function checkRevisionInOrder(database: MemoryDatabase, attempt: AttemptRecord, { ad }: WorkOrder): void {
  const id = attemptIdOf(attempt);
  const isOfItsJob = database.jobs.get(jobIdOf(attempt))?.revision === attempt.revision;
  assertThat(isOfItsJob || attempt.endedAt !== null, `${id} has another revision than its job`);
  if (database.batches.get(attempt.batchId)?.part) return;
  const mark = ClassAd.fromTexts(ad).evaluate(REVISION_MARK, undefined, { nowSeconds: 0 });
  assertThat(Number(mark ?? 1) === attempt.revision, `${id} was not sent the settings of its revision`);
}

/** A build runs as its software's owner. A job gets what a build of its own software has left, on a machine like its own. */
export function checkSoftwareInOrder(
  database: MemoryDatabase,
  attempt: AttemptRecord,
  order: WorkOrder,
  machine: MachineFacts,
): void {
  const id = attemptIdOf(attempt);
  const { software, builds } = database.templateOf(attempt);
  assertThat(Boolean(order.build) === Boolean(builds), `${id} is wrong about whether it is a build`);
  assertThat(Boolean(order.software) === Boolean(software), `${id} is wrong about whether it has software`);
  if (builds) {
    const owner = database.software.get(builds.software)?.owner;
    assertThat(database.batches.get(attempt.batchId)?.owner === owner, `${id} builds another user's software`);
    assertThat(builds.platform === platformOf(machine), `${id} builds for another platform than its machine's`);
  }
  if (!order.software) return;
  const builder = database.attempts.get(attemptThatBuilt(order.software.archive.hash));
  assertThat(builder?.state === "finished" && builder.reason === null, `${id} was given a build that did not succeed`);
  const built = database.templateOf(builder).builds;
  assertThat(built?.software === software, `${id} was given other software than its revision names`);
  assertThat(built?.platform === platformOf(machine), `${id} was given the build of another platform`);
}
