import { ChevronLeft, ChevronRight, ChevronsLeft } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "./button";
import { setUrlState, useUrlState } from "./url-state";

export interface Pages<Key> {
  /** What the page that is shown starts from. */
  key: Key | undefined;
  turnTo: (key: Key) => void;
  turnBack: () => void;
}

/** Lists page by key, so the way back is the keys that led here. */
export function usePages<Key>(): Pages<Key> {
  const [keys, setKeys] = useState<Key[]>([]);
  return { key: keys.at(-1), turnTo: (key) => setKeys([...keys, key]), turnBack: () => setKeys(keys.slice(0, -1)) };
}

export function Pager<Key>({ pages, next }: { pages: Pages<Key>; next: Key | null }): ReactNode {
  if (pages.key === undefined && next === null) return null;
  return (
    <nav aria-label="Pages" className="flex justify-end gap-2 border-t border-line p-2">
      <Button icon={ChevronLeft} disabled={pages.key === undefined} onClick={pages.turnBack}>
        Previous
      </Button>
      <Button icon={ChevronRight} disabled={next === null} onClick={() => next !== null && pages.turnTo(next)}>
        Next
      </Button>
    </nav>
  );
}

/** For a list that runs from the newest back, with its place in the address. */
export function OlderPager({ next }: { next: number | null }): ReactNode {
  const before = useUrlState("before");
  if (before === undefined && next === null) return null;
  return (
    <nav aria-label="Pages" className="flex justify-end gap-2 border-t border-line p-2">
      <Button icon={ChevronsLeft} disabled={before === undefined} onClick={() => setUrlState({ before: undefined })}>
        Newest
      </Button>
      <Button icon={ChevronRight} disabled={next === null} onClick={() => setUrlState({ before: next ?? undefined })}>
        Older
      </Button>
    </nav>
  );
}
