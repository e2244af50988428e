import { spawnSync } from "node:child_process";

/** NVIDIA's cards, by the names that CUDA_VISIBLE_DEVICES takes. */
export function findGpus(): string[] {
  const { stdout } = spawnSync("nvidia-smi", ["--query-gpu=uuid", "--format=csv,noheader"], {
    encoding: "utf8",
    timeout: 20_000,
    windowsHide: true,
  });
  return stdout?.match(/^GPU-[\w-]+/gm) ?? [];
}
