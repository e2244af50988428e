import { Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "./button";

export function Undo({ children, onUndo }: { children: ReactNode; onUndo: () => void }): ReactNode {
  return (
    <div className="flex items-center justify-between gap-2 text-muted">
      <p role="status" className="min-w-0 wrap-anywhere">
        {children}
      </p>
      <Button icon={Undo2} onClick={onUndo}>
        Undo
      </Button>
    </div>
  );
}

/** Removes items from a form's list. `undo` is the line that offers to put them back, the latest first. */
export function useRemoval<Item>(
  items: Item[],
  save: (items: Item[]) => void,
): { remove: (position: number, name: string) => void; undo: ReactNode } {
  const [removed, setRemoved] = useState<{ item: Item; position: number; name: string }[]>([]);
  const latest = removed.at(-1);
  const remove = (position: number, name: string): void => {
    setRemoved([...removed, ...items.slice(position, position + 1).map((item) => ({ item, position, name }))]);
    save(items.toSpliced(position, 1));
  };
  const restore = (): void => {
    if (latest) save(items.toSpliced(latest.position, 0, latest.item));
    setRemoved(removed.slice(0, -1));
  };
  return { remove, undo: latest && <Undo onUndo={restore}>You removed {latest.name}.</Undo> };
}
