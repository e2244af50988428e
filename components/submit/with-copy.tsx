import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Loaded } from "@/components/kit/feedback";
import { useUrlState } from "@/components/kit/url-state";
import { api } from "@/lib/client/hooks";
import type { ReplyOf } from "@/lib/protocol";

export type BatchCopy = ReplyOf<"copyBatch">;

/** With `?copy=12` in the address, waits for what that batch was made from. */
export function WithCopy({ children }: { children: (copy?: BatchCopy) => ReactNode }): ReactNode {
  const batch = Number(useUrlState("copy"));
  const query = useQuery({
    queryKey: ["copy", batch],
    queryFn: () => api.call("copyBatch", { batch }),
    enabled: batch > 0,
    staleTime: "static",
  });
  return batch > 0 ? <Loaded query={query}>{children}</Loaded> : children();
}
