import { statfs } from "node:fs/promises";
import os from "node:os";
import { quoteString } from "@/lib/classad";
import type { MachineFacts } from "@/lib/model";
import { VERSION } from "@/lib/protocol";
import type { Platform } from "./platform/platform";

/** HTCondor's names, where they differ from Node's in more than letter case. */
const ARCHITECTURES: Record<string, string> = { x64: "X86_64", ia32: "INTEL", arm64: "AARCH64" };

export interface Offered {
  cpus?: number;
  memoryBytes?: number;
}

/** What the machine offers. It is measured once, so that it does not shrink as jobs use it. */
export async function describeMachine(platform: Platform, offered: Offered): Promise<Omit<MachineFacts, "name">> {
  const disk = await statfs(platform.attemptsFolder);
  const detectedBytes = Math.min(os.totalmem(), process.constrainedMemory() || Infinity);
  const mebibytes = (bytes: number): number => Math.floor(bytes / 1024 ** 2);
  return {
    resources: {
      cpus: offered.cpus ?? os.availableParallelism(),
      memoryMiB: mebibytes(offered.memoryBytes ?? detectedBytes),
      diskKiB: Math.floor((disk.bavail * disk.bsize) / 1024),
      gpus: 0,
    },
    attributes: {
      OpSys: quoteString(platform.opSys),
      Arch: quoteString(ARCHITECTURES[process.arch] ?? process.arch.toUpperCase()),
      DetectedCpus: String(os.availableParallelism()),
      DetectedMemory: String(mebibytes(detectedBytes)),
    },
    isolation: platform.isolation,
    version: VERSION,
  };
}
