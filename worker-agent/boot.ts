// The bundle's entry. If an update is to run, nothing else of this bundle is loaded.

import { createRequire } from "node:module";
import { speedOfThisProcess } from "./ad/speed";
import { saveMemory } from "./compiler";
import { expandServiceCommand } from "./service-settings";
import { findSuccessor } from "./update/successor";

function handOver(): boolean {
  const successor = findSuccessor();
  try {
    if (successor) createRequire(successor)(successor);
    return successor !== undefined;
  } catch (error) {
    process.stderr.write(`${successor} could not be loaded, so the installed agent runs: ${String(error)}\n`);
    return false;
  }
}

expandServiceCommand();

if (process.argv[2] === "run") saveMemory();

if (process.argv[2] === "speed") process.stdout.write(JSON.stringify(speedOfThisProcess()));
else if (!handOver()) void import("./main");
