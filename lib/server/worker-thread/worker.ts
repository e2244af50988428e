// A thread of its own for one long computation, so that the scheduler's is not held up.

import { parentPort } from "node:worker_threads";
import { expose } from "comlink";
import nodeEndpoint from "comlink/dist/esm/node-adapter.mjs";
import { readTimetable } from "@/lib/formats";
import { comparePolicies } from "@/lib/sim";
import { readPoolFile } from "../pool-file/read";
import { writePoolFile } from "../pool-file/write";

const tasks = { comparePolicies, readTimetable, readPoolFile, writePoolFile };
export type Tasks = typeof tasks;

if (!parentPort) throw new Error("This runs only as a worker thread.");
expose(tasks, nodeEndpoint(parentPort));
