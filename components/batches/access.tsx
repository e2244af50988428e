import { createContext, type ReactNode, use } from "react";
import { useIsAdmin, useUserName } from "@/components/shell/signed-in";
import { useApi } from "@/lib/client/hooks";
import type { BatchAccess } from "@/lib/model";

const Access = createContext<BatchAccess>("own");

/** What the user may do with the batch whose page this is. The portal checks every request anyway. */
export const useAccess = (): BatchAccess => use(Access);

function useIsOwnOrAdmin(owner: string): boolean {
  const isAdmin = useIsAdmin();
  return useUserName() === owner || isAdmin;
}

/** For a list. An admin has a column for the owner. */
export function SharedBy({ owner }: { owner: string }): ReactNode {
  return !useIsOwnOrAdmin(owner) && <span className="text-muted">Shared by {owner}</span>;
}

export function WithAccess({
  batch,
  owner,
  children,
}: {
  /** Without one, as in a list of MATLAB runs, another user's counts as only readable. */
  batch: number | undefined;
  owner: string;
  children: ReactNode;
}): ReactNode {
  if (useIsOwnOrAdmin(owner)) return children;
  return batch === undefined ? <Access value="read">{children}</Access> : <AsShared batch={batch}>{children}</AsShared>;
}

function AsShared({ batch, children }: { batch: number; children: ReactNode }): ReactNode {
  const terms = useApi("getBatchTerms", { batch }).data;
  return <Access value={terms?.access ?? "read"}>{children}</Access>;
}

export function OnlyWith({ access, children }: { access: "steer" | "own"; children: ReactNode }): ReactNode {
  return [access, "own"].includes(useAccess()) && children;
}
