// The bundle's entry. If an update is to run, nothing else of this bundle is loaded.

import { createRequire } from "node:module";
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

if (!handOver()) void import("./main");
