import { attemptIdOf, jobIdOf, type JobRecord } from "@/lib/model";
import { assertThat } from "./assert-that";
import type { MemoryDatabase } from "./memory-database";
import type { World } from "./world";

/** For a pool that has come to rest. `acknowledged` has the batch that each key was told it had become. */
export function checkOutcome(world: World, acknowledged: Map<string, number>): void {
  const { batches, jobs } = world.portal.database;
  for (const [key, id] of acknowledged)
    assertThat(batches.get(id)?.submissionKey === key, `acknowledged batch ${id} was lost`);
  for (const job of jobs.values()) checkResult(world.portal.database, job);
  for (const { record, nodes } of world.portal.pool.workflows.values())
    assertThat(
      nodes.some(({ batch }) => batch?.finishedAt === null),
      `workflow ${record.id} is open with nothing to wait for`,
    );
  assertThat(
    world.agents.every(({ running, spool }) => running.size + spool.size === 0),
    "an agent is left holding an attempt",
  );
}

function checkResult({ outputs, attempts }: MemoryDatabase, job: JobRecord): void {
  const id = jobIdOf(job);
  const accepted = outputs
    .filter((output) => jobIdOf(output) === id && output.role === "stdout")
    .map(({ content = "" }) => atob(content));
  const finished = [...attempts.values()]
    .filter((each) => jobIdOf(each) === id && each.state === "finished")
    .sort((one, other) => one.number - other.number);
  // A job that was held as it exited, or is tried elsewhere, keeps that attempt's outputs until a later one ends.
  if (!("exit" in job.status))
    return assertThat(accepted.length <= 1, `job ${id} has the results of [${accepted.join()}]`);
  assertThat(finished.at(-1)?.revision === job.revision, `job ${id} shows another revision than it last ran with`);
  // A rerun that fails leaves the result of the last success.
  const expected = job.keepsResult ? finished.findLast(({ reason }) => reason === null) : finished.at(-1);
  assertThat(
    accepted.join() === (expected && attemptIdOf(expected)),
    `job ${id} has the results of [${accepted.join()}]`,
  );
}
