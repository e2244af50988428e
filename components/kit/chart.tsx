import { lazy, type ReactNode, Suspense } from "react";
import type { ChartProps } from "./chart-drawing";

export type { Series } from "./chart-drawing";

/** Loaded after the page, which is usable without it. */
const Drawing = lazy(() => import("./chart-drawing"));

export function Chart({
  empty,
  ...chart
}: ChartProps & { /** Shown in place of a chart. */ empty?: string | false }): ReactNode {
  return (
    <figure>
      <div className="h-40">
        {empty ? (
          <p className="grid h-full place-items-center text-muted">{empty}</p>
        ) : (
          <Suspense>
            <Drawing {...chart} />
          </Suspense>
        )}
      </div>
      {chart.series.length > 1 && !empty && (
        <figcaption className="mt-2 flex flex-wrap gap-x-3 gap-y-1 text-xs text-muted">
          {chart.series.map(({ label, colour }) => (
            <span key={label} className="flex items-center gap-1.5">
              <span className="size-2 rounded-xs" style={{ background: colour }} />
              {label}
            </span>
          ))}
        </figcaption>
      )}
    </figure>
  );
}
