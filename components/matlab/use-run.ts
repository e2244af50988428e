import type { UseQueryResult } from "@tanstack/react-query";
import { useApi } from "@/lib/client/hooks";
import type { CallStatus } from "@/lib/model";
import type { Batch, ReplyOf } from "@/lib/protocol";

export type Run = ReplyOf<"getMatlabRun">;
export type RunResults = ReplyOf<"getMatlabResults">;

export const useRun = (run: number): UseQueryResult<Run> => useApi("getMatlabRun", { run });

export const useBatch = (batch: number): Batch | undefined => useApi("getBatch", { batch }).data;

export const useResults = ({ id, rounds }: Run, status?: CallStatus): UseQueryResult<RunResults> =>
  useApi("getMatlabResults", { run: id, status }, { revision: rounds.map(({ batch }) => batch).join() });
