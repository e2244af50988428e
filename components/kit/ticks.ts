import { useState } from "react";

export interface Ticks {
  chosen: ReadonlySet<number>;
  toggle: (key: number) => void;
  replace: (keys: Iterable<number>) => void;
}

export function useTicks(): Ticks {
  const [chosen, setChosen] = useState<ReadonlySet<number>>(new Set());
  const toggle = (key: number): void => {
    const next = new Set(chosen);
    if (!next.delete(key)) next.add(key);
    setChosen(next);
  };
  return { chosen, toggle, replace: (keys) => setChosen(new Set(keys)) };
}
