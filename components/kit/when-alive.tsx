"use client";

import { type ReactNode, useSyncExternalStore } from "react";

const neverChanges = () => (): void => undefined;

/** Shows controls only once the page's script runs. Until then they would drop clicks, typing and files in silence. */
export function WhenAlive({ children }: { children: ReactNode }): ReactNode {
  const isAlive = useSyncExternalStore(
    neverChanges,
    () => true,
    () => false,
  );
  return isAlive && children;
}
