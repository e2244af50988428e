import { attemptIdOf, jobIdOf } from "@/lib/model";
import { assertThat } from "./assert-that";
import type { World } from "./world";

/** For a pool that has come to rest. `acknowledged` has the batch that each key was told it had become. */
export function checkOutcome(world: World, acknowledged: Map<string, number>): void {
  const { batches, jobs, outputs, attempts } = world.portal.database;
  for (const [key, id] of acknowledged)
    assertThat(batches.get(id)?.submissionKey === key, `acknowledged batch ${id} was lost`);
  for (const job of jobs.values()) {
    const accepted = outputs
      .filter((output) => jobIdOf(output) === jobIdOf(job) && output.role === "stdout")
      .map(({ content = "" }) => atob(content));
    // A job that was held as it exited, or is tried elsewhere, keeps that attempt's outputs until a later one ends.
    const mayKeep = accepted.length === 1 ? accepted : [];
    const finished = [...attempts.values()].filter(
      (each) => jobIdOf(each) === jobIdOf(job) && each.state === "finished",
    );
    const expected =
      "exit" in job.status
        ? [attemptIdOf({ ...job, number: Math.max(...finished.map(({ number }) => number)) })]
        : mayKeep;
    assertThat(accepted.join() === expected.join(), `job ${jobIdOf(job)} has the results of [${accepted.join()}]`);
  }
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
