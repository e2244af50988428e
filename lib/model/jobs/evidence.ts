// What an attempt printed and wrote, if it did not succeed. It is kept apart from the job's outputs, for each attempt.

import type { Product } from "../records";

const MiB = 1024 ** 2;

/** docs/reference/limits.md lists these for users. */
export const EVIDENCE_LIMITS = {
  /** Of a longer stream or log, the start and the end are kept. */
  logBytes: MiB,
  files: 200,
  /** For all the files of one attempt, without its streams. */
  fileBytes: 10 * MiB,
  /** How much of it may lie in the database. */
  inlineBytes: 32 * 1024,
  /** A job's latest. */
  attempts: 100,
  /** Beyond this, a batch's attempts keep only their streams. */
  batchBytes: 2048 * MiB,
} as const;

export interface EvidenceFile extends Omit<Product, "role" | "isInPlace"> {
  role: "stdout" | "stderr" | "file";
  /** The size that it had, if its middle has been left out. */
  wholeBytes?: number;
}

export interface Evidence {
  files: EvidenceFile[];
  /** What was left out, and why. */
  notices: string[];
}

/** Each node of a parallel job's attempt has its own. */
export interface EvidenceKey {
  batchId: number;
  index: number;
  attempt: number;
  node: number;
}

export type EvidenceRecord = EvidenceKey & Evidence;

export const isStream = ({ role }: Pick<Product, "role">): boolean => role === "stdout" || role === "stderr";

export const totalBytesOf = (files: { sizeBytes: number }[]): number =>
  files.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);

/** The reverse of `nodeIdOf`. */
export function evidenceKeyOf(id: string): EvidenceKey | undefined {
  const match = /^(\d{1,9})\.(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?$/.exec(id);
  if (!match) return undefined;
  return { batchId: Number(match[1]), index: Number(match[2]), attempt: Number(match[3]), node: Number(match[4] ?? 0) };
}

/** The files and streams of a parallel job's other nodes are filed under `node-1` and so on. */
export function pathOnNode<Role extends Product["role"]>(
  { role, path }: { role: Role; path: string },
  node: number,
): { role: Role | "file"; path: string } {
  if (node === 0) return { role, path };
  return isStream({ role })
    ? { role: "file", path: `node-${node}.${role}.txt` }
    : { role, path: `node-${node}/${path}` };
}
