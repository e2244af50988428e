import { useApi } from "@/lib/client/hooks";
import type { Batch } from "@/lib/protocol";

export const useBatch = (batch: number): Batch | undefined =>
  useApi("getBatch", { batch }, { everyMs: (each) => (each?.finishedAt ? 5_000 : 1_000) }).data;
