// A thread of its own for one simulation, so that the scheduler's is not held up.

import { parentPort, workerData } from "node:worker_threads";
import type { RoomRecord } from "@/lib/model";
import { comparePolicies, type PoolHistory } from "@/lib/sim";

const { history, changed } = workerData as { history: PoolHistory; changed: RoomRecord };
parentPort?.postMessage(comparePolicies(history, changed));
