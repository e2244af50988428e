import { rmSync } from "node:fs";
import { onTestFinished } from "vitest";
import { scratchFolder, writeFiles } from "@/e2e/testing/folders";
import { USUAL_SITE } from "@/lib/model";

export const siteOf = (kind, more = {}) => ({
  ...USUAL_SITE,
  kind,
  ...(kind === "arc" && { access: { by: "rest", url: "https://ce.example.edu/arex", authority: null } }),
  portalUrl: "https://pool.example.edu",
  coresPerNode: 8,
  nodeMemoryMiB: 4_096,
  ...more,
});

export const TOKEN = "enrol_S3CRET";

export const requestOf = (shape = {}, tag = "gl7") => ({
  tag,
  token: TOKEN,
  shape: {
    nodes: 1,
    coresPerNode: 8,
    workersPerNode: 8,
    nodeMemoryMiB: 4_096,
    minutes: 90,
    wholeNodes: false,
    ...shape,
  },
});

/** Packed or whole nodes, one or many of them, and one or many workers on each. */
export const shapesOf = (manyNodes, coresPerNode) =>
  [false, true].flatMap((wholeNodes) =>
    [1, manyNodes].flatMap((nodes) =>
      [1, coresPerNode].map((workersPerNode) => ({ wholeNodes, nodes, coresPerNode, workersPerNode })),
    ),
  );

/** It is removed when the test ends. */
export function folderWith(files = {}) {
  const folder = scratchFolder();
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return writeFiles(folder, files);
}
