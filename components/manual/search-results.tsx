import type { ReactNode } from "react";
import { MANUAL_ROOT } from "@/lib/protocol";

interface Props {
  query: string;
  hits: { href: string; page: string; heading: string; excerpt: string }[];
}

export function SearchResults({ query, hits }: Props): ReactNode {
  return (
    <div className="manual">
      <h1 className="line-clamp-3">Results for “{query}”</h1>
      {hits.length === 0 && (
        <p>
          No page has those words. Try others, or look through the <a href={MANUAL_ROOT}>list of pages</a>.
        </p>
      )}
      {hits.map(({ href, page, heading, excerpt }) => (
        <div key={href}>
          <a href={href} className="font-medium">
            {heading ? `${page}: ${heading}` : page}
          </a>
          <p className="text-sm text-muted">{excerpt}</p>
        </div>
      ))}
    </div>
  );
}
