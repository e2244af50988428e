import { expect, test } from "vitest";
import { bashJob, sharedPool } from "./testing/fixtures";
import { range, textIn } from "./testing/folders";
import { Gate } from "./testing/gate";

let pool;
sharedPool(async (started) => {
  pool = started;
  await Promise.all([pool.agent("first", { room: "first" }), pool.agent("second", { room: "second" })]);
});

/** Starts the job on one PC, evicts it at the gate, and lets it finish on the other. */
async function migrate(gate, script, lines) {
  await pool.ok(["room", "set", "first", "--policy", "dedicated"]);
  await pool.ok(["room", "set", "second", "--start", "false"]);
  const submitted = await pool.submit(bashJob(script, lines));
  await expect.poll(() => gate.waiting).toHaveLength(1);
  await pool.ok(["room", "set", "first", "--start", "false", "--preempt", "true"]);
  await pool.ok(["room", "set", "second", "--policy", "dedicated"]);
  await expect.poll(() => gate.arrivals).toHaveLength(2);
  gate.open();
  await pool.ok(["wait", submitted.id], { cwd: submitted.cwd });
  return submitted;
}

/** Counts to 100 and saves every 10, in two writes. It stops at the gate where the test asks. */
const counter = (
  atCount,
  inSave,
) => `n=$(cat state 2>/dev/null || echo 0); [ "$n" = "$(cat copy 2>/dev/null || echo 0)" ] || exit 9
  while [ $n -lt 100 ]; do
    n=$((n + 1)); echo $n; ${atCount}
    if [ $((n % 10)) = 0 ] && [ $n -lt 100 ]; then echo $n > state; ${inSave}; echo $n > copy; exit 85; fi
  done`;

test.each([
  ["at 57", (wait) => counter(`if [ $n = 57 ]; then ${wait}; fi`, ":")],
  ["in the middle of a save", (wait) => counter(":", `if [ $n = 60 ]; then ${wait}; fi`)],
])("B9: a job that is evicted %s resumes elsewhere from its last whole save", async (_, scriptFor) => {
  const gate = await Gate.start();
  const { id, cwd } = await migrate(
    gate,
    scriptFor(gate.wait),
    "checkpoint_exit_code = 85\ntransfer_checkpoint_files = state, copy",
  );

  expect(textIn(cwd, "out.0")).toBe(`${range(101).slice(1).join("\n")}\n`);
  expect(await pool.ok(["history", `${id}.0`])).toMatch(
    /started on first[^]*Checkpoint \d was saved[^]*was evicted.* s of work lost[^]*started on second/,
  );
  const { attempts } = await pool.api.call("getJob", { job: `${id}.0` });
  expect(attempts).toMatchObject([
    { state: "evicted", lostSeconds: expect.any(Number) },
    { state: "finished", lostSeconds: null },
  ]);
});

test("with ON_EXIT_OR_EVICT, a job is asked to go, and what it then writes goes with it", async () => {
  const gate = await Gate.start();
  const script = `trap 'mkdir saved; echo farewell > saved/note; exit 1' USR1; cat saved/note; ${gate.wait}`;
  const { cwd } = await migrate(gate, script, "when_to_transfer_output = ON_EXIT_OR_EVICT\nkill_sig = SIGUSR1");
  expect(textIn(cwd, "out.0")).toBe("farewell\n");
});

test("a checkpoint that is made while the portal is away reaches it afterwards", async () => {
  const gate = await Gate.start();
  const { id } = await pool.submit(
    bashJob(`${gate.wait}; [ -e state ] || { echo 1 > state; exit 85; }`, "checkpoint_exit_code = 85"),
  );
  await expect.poll(() => gate.waiting).toHaveLength(1);
  await pool.portal.kill("SIGKILL");
  gate.release();
  await expect.poll(() => gate.arrivals).toHaveLength(2);
  await pool.serve();

  await expect
    .poll(async () => (await pool.api.call("getJob", { job: `${id}.0` })).ad)
    .toMatchObject({ NumCkpts: 1, NumJobStarts: 1 });
});
