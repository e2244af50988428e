import { CircleCheck, TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button, TextLink } from "@/components/kit/button";
import { Card } from "@/components/kit/layout";
import { HelpLink } from "@/components/manual/help-link";
import { useApi } from "@/lib/client/hooks";
import { HELP, manualPath } from "@/lib/client/manual-links";
import type { ReplyOf } from "@/lib/protocol";
import { machinePage } from "./overview";

const FIRST_SHOWN = 4;
const MOST_NAMED = 5;

type Concern = ReplyOf<"listConcerns">["concerns"][number];

export function Concerns(): ReactNode {
  const concerns = useApi("listConcerns", {}).data?.concerns;
  const [showsAll, setShowsAll] = useState(false);
  if (!concerns) return null;
  if (concerns.length === 0)
    return (
      <p className="flex items-center gap-2 text-muted">
        <CircleCheck size={15} aria-hidden className="text-good" />
        Nothing needs attention.
      </p>
    );
  const aside = (
    <div className="flex items-center gap-3">
      {concerns.length > FIRST_SHOWN && (
        <Button tone="quiet" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? "Show fewer" : `Show all ${concerns.length}`}
        </Button>
      )}
      <HelpLink href={manualPath(HELP.concerns)}>Remedies</HelpLink>
    </div>
  );
  return (
    <Card title="Needs attention" aside={aside} flush>
      <ul className="divide-y divide-line">
        {(showsAll ? concerns : concerns.slice(0, FIRST_SHOWN)).map((concern) => (
          <Item key={concern.cause} concern={concern} />
        ))}
      </ul>
    </Card>
  );
}

function Item({ concern: { cause, action, machines, batch } }: { concern: Concern }): ReactNode {
  const [namesAll, setNamesAll] = useState(false);
  return (
    <li className="flex gap-3 px-4 py-2.5">
      <TriangleAlert size={15} aria-hidden className="mt-0.5 shrink-0 text-warn" />
      <div className="grid min-w-0 grow gap-x-6 gap-y-1 md:grid-cols-[minmax(0,1fr)_16rem]">
        <div className="wrap-anywhere">
          <div className="font-medium">{cause}</div>
          <div className="text-muted">{action}</div>
        </div>
        <div className="flex flex-wrap content-start gap-x-3 wrap-anywhere md:justify-end">
          {batch !== null && <TextLink href={`/batches/${batch}`}>Batch {batch}</TextLink>}
          {(namesAll ? machines : machines.slice(0, MOST_NAMED)).map((name) => (
            <TextLink key={name} href={machinePage(name)}>
              {name}
            </TextLink>
          ))}
          {!namesAll && machines.length > MOST_NAMED && (
            <button
              type="button"
              className="cursor-pointer text-muted hover:underline"
              onClick={() => setNamesAll(true)}
            >
              and {machines.length - MOST_NAMED} more
            </button>
          )}
        </div>
      </div>
    </li>
  );
}
