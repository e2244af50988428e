import type { ReactNode } from "react";
import { Button } from "@/components/kit/button";
import { Notice } from "@/components/kit/feedback";
import { countOf, someOf } from "@/lib/model";
import { FileSet, useFileSet } from "./file-set";

/** Says where the folder that was added last has gone, since that is a guess, and offers the other place. */
export function PlacedNote({ set, whole = "their folder" }: { set: FileSet; whole?: string }): ReactNode {
  const { placed, namesakesIn } = useFileSet(set);
  if (namesakesIn)
    return (
      <Offer action="Replace it" onAccept={() => set.move(namesakesIn)}>
        What you added is at the top of the folder. The earlier file of that name in {namesakesIn} is still there.
      </Offer>
    );
  if (!placed) return null;
  const { folder, prefix, replaced, leftOver } = placed;
  const name = folder.slice(0, -1);
  const keepsName = prefix === folder;
  return (
    <>
      <div className="flex flex-wrap items-center justify-between gap-2 text-xs text-muted">
        <p role="status" className="min-w-0 flex-1 basis-64 wrap-anywhere">
          {keepsName
            ? `Jobs find the folder ${name} under that name.`
            : `Jobs find the files of ${name} ${prefix ? `in ${prefix}` : `at the top of ${whole}`}.`}
          {replaced.length > 0 && ` It replaced ${countOf(replaced.length, "earlier file")}: ${someOf(replaced, 3)}.`}
        </p>
        <Button onClick={() => set.move(keepsName ? "" : folder)}>
          {keepsName ? "Put its files at the top" : "Keep the folder's name"}
        </Button>
      </div>
      {leftOver.length > 0 && (
        <Offer action={leftOver.length === 1 ? "Remove it" : "Remove them"} onAccept={() => set.discard(leftOver)}>
          Jobs still get {countOf(leftOver.length, "earlier file")} that {name} does not have: {someOf(leftOver, 5)}.
        </Offer>
      )}
    </>
  );
}

function Offer({
  action,
  onAccept,
  children,
}: {
  action: string;
  onAccept: () => void;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="grid items-center gap-2 sm:grid-cols-[minmax(0,1fr)_auto]">
      <Notice>{children}</Notice>
      <Button onClick={onAccept}>{action}</Button>
    </div>
  );
}
