// The store's own thread. PGlite blocks the thread that it runs on, which must not be the one that serves agents.

import { setFlagsFromString } from "node:v8";
import { parentPort, workerData } from "node:worker_threads";
import { expose } from "comlink";
import nodeEndpoint from "comlink/dist/esm/node-adapter.mjs";
import type { Location } from "./database";
import { createIfMissing } from "./embedded";
import { connect } from "./operations";
import type { FilesFound } from "./epoch";

// V8 optimises a function of WebAssembly once that has run so many bytes of code, which is 100 times its default. Otherwise
// it optimises much that only a start needs, which takes over a second of CPU, and 100 MB that the process never gives back.
setFlagsFromString("--wasm-tiering-budget=180000000");

const { location, migrations, files } = workerData as { location: Location; migrations: string; files: FilesFound };
if (!parentPort) throw new Error("The store runs only as a worker thread.");
if ("folder" in location && (await createIfMissing(location.folder, files))) parentPort.postMessage("created");
else {
  expose(await connect(location, migrations, files), nodeEndpoint(parentPort));
  parentPort.postMessage("ready");
}
