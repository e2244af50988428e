import {
  keepPreviousData,
  useMutation,
  type UseMutationResult,
  useQuery,
  useQueryClient,
  type UseQueryOptions,
  type UseQueryResult,
} from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import type { Instant } from "@/lib/model";
import type { OperationName, ReplyOf, RequestOf } from "@/lib/protocol";
import { api, readLive } from "./live-queries";

export { api };

export interface Freshness {
  /** Reads the reply afresh whenever this changes. With one, the old reply is also shown while a changed request is answered. */
  revision?: number | string;
}

/** The portal pushes the reply's changes for as long as it is shown. `lib/server/live/sources.ts` says when it looks for them. */
export function useApi<Name extends OperationName>(
  name: Name,
  request: RequestOf<Name>,
  { revision }: Freshness = {},
): UseQueryResult<ReplyOf<Name>> {
  const query = useQuery<ReplyOf<Name>>({
    ...liveQuery(name, request),
    ...(revision !== undefined && { placeholderData: keepPreviousData, gcTime: 10_000 }),
  });
  const seen = useRef(revision);
  const { refetch } = query;
  // React Query draws again only for the fields that have been read. A part of the page that appears later
  // would read these too late, and wait for ever for a reply that has come.
  void [query.data, query.error];
  useEffect(() => {
    if (seen.current !== revision) void refetch();
    seen.current = revision;
  }, [revision, refetch]);
  return query;
}

/** The options for `useQuery`, where `useApi` does not give enough choice. */
export function liveQuery<Name extends OperationName>(
  name: Name,
  request: RequestOf<Name>,
): UseQueryOptions<ReplyOf<Name>> {
  return {
    queryKey: [name, request],
    queryFn: ({ signal }) => readLive(name, request, signal),
    meta: { isLive: true },
    refetchOnWindowFocus: false,
  };
}

/** Asks now for what a part of the page will want, so that it need not wait its turn behind the part above. */
export function useEarly<Name extends OperationName>(name: Name, request: RequestOf<Name>): void {
  useQuery({ ...liveQuery(name, request), notifyOnChangeProps: [] });
}

/** The time, for a part of a page that counts seconds while nothing else changes. */
export function useNow(isTicking = true): Instant {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = isTicking ? setInterval(() => setNow(Date.now()), 1_000) : undefined;
    return () => clearInterval(timer);
  }, [isTicking]);
  return now;
}

/** The longest gap between the clicks of a double click, as systems usually set it. */
const DOUBLE_CLICK_MS = 500;

/**
 * Whatever is on the page is read afresh once the change is made, or has failed part of the way. A double click makes it
 * once: its second click can come before the button has been disabled.
 */
export function useChange<Input, Result>(
  change: (input: Input) => Promise<Result>,
  onSuccess?: (result: Result) => void,
): UseMutationResult<Result, Error, Input> {
  const queries = useQueryClient();
  const underWay = useRef<{ input: string | undefined; startedAt: number; result: Promise<Result> }>(undefined);
  const changeOnce = (input: Input): Promise<Result> => {
    const earlier = underWay.current;
    const text = JSON.stringify(input);
    if (earlier && earlier.input === text && performance.now() - earlier.startedAt < DOUBLE_CLICK_MS)
      return earlier.result;
    const result = change(input).finally(() => {
      if (underWay.current?.result === result) underWay.current = undefined;
    });
    underWay.current = { input: text, startedAt: performance.now(), result };
    return result;
  };
  return useMutation({
    mutationFn: changeOnce,
    onSuccess,
    onSettled: () => void queries.invalidateQueries(),
  });
}

export function useAction<Name extends OperationName>(
  name: Name,
): UseMutationResult<ReplyOf<Name>, Error, RequestOf<Name>> {
  return useChange((request: RequestOf<Name>) => api.call(name, request));
}
