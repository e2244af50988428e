import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import type { Exit, Resources, WorkOrder } from "@/lib/model";
import { codeOf, Unrunnable } from "./errors";
import type { Platform } from "./platform/platform";
import type { Workspace } from "./workspace";

/** Numerical libraries start a thread for every core that they can see, unless told otherwise. */
const THREAD_VARIABLES = [
  "OMP_NUM_THREADS",
  "OPENBLAS_NUM_THREADS",
  "MKL_NUM_THREADS",
  "JULIA_NUM_THREADS",
  "GOMAXPROCS",
  "PYTHON_CPU_COUNT",
];

/** Runs the job's program, and returns when every one of its processes is gone. Aborting kills them. */
export async function execute(
  platform: Platform,
  workspace: Workspace,
  order: WorkOrder,
  resources: Resources,
  signal: AbortSignal,
): Promise<Exit> {
  const stdout = openSync(workspace.stdout, "a", 0o600);
  const stderr = openSync(workspace.stderr, "a", 0o600);
  const stdin = order.stdin === undefined ? undefined : openSync(join(workspace.work, order.stdin), "r");
  const threads = Object.fromEntries(THREAD_VARIABLES.map((name) => [name, String(resources.cpus)]));
  try {
    return await platform.run({
      workspace,
      executable: order.executable,
      arguments: order.arguments,
      environment: { ...threads, GLEANER_CPUS: String(resources.cpus), ...order.environment },
      stdio: [stdin ?? "ignore", stdout, order.mergeStreams ? stdout : stderr],
      signal,
    });
  } catch (error) {
    throw codeOf(error) === "E2BIG"
      ? new Unrunnable("The arguments and the environment are too long for the system")
      : error;
  } finally {
    for (const descriptor of [stdin, stdout, stderr]) if (descriptor !== undefined) closeSync(descriptor);
  }
}
