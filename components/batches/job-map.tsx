import { type MouseEvent, type ReactNode, useCallback, useId, useMemo, useState } from "react";
import { JOB_LOOKS } from "@/components/kit/state";
import { setUrlState } from "@/components/kit/url-state";
import { countOf, formatCount } from "@/lib/model";
import { cellsOf, layoutOf, outlinesOf, type Stretches } from "./map-layout";

function useWidth(): [(element: Element | null) => (() => void) | undefined, number] {
  const [width, setWidth] = useState(0);
  const watch = useCallback((element: Element | null) => {
    if (!element) return undefined;
    const observer = new ResizeObserver(([entry]) => setWidth(Math.floor(entry?.contentRect.width ?? 0)));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [watch, width];
}

/** Every job as a square. It is a few paths however many they are, and the table below is its keyboard's equivalent. */
export function JobMap({ size, stretches }: { size: number; stretches: Stretches }): ReactNode {
  const [watch, width] = useWidth();
  const [pointed, setPointed] = useState<number>();
  const gaps = useId();
  const { layout, cells, outlines } = useMemo(() => {
    const layout = layoutOf(size, width || 1_000);
    const cells = cellsOf(stretches, size, layout);
    return { layout, cells, outlines: outlinesOf(cells, layout) };
  }, [size, stretches, width]);
  const { side, columns, rows, jobsPerCell } = layout;
  const cellAt = ({ clientX, clientY, currentTarget }: MouseEvent): number | undefined => {
    const { left, top } = currentTarget.getBoundingClientRect();
    const cell =
      Math.floor((clientY - top) / side) * columns + Math.min(Math.floor((clientX - left) / side), columns - 1);
    return cells[cell] && cell;
  };
  const state = cells[pointed ?? -1];
  const first = (pointed ?? 0) * jobsPerCell;
  const which =
    jobsPerCell === 1
      ? `Job ${first}`
      : `Jobs ${formatCount(first)} to ${formatCount(Math.min(first + jobsPerCell, size) - 1)}`;
  return (
    <figure ref={watch} className="overflow-hidden">
      <svg
        role="img"
        aria-label={`A map of all ${countOf(size, "job")} by state`}
        aria-busy={outlines.size === 0}
        width={columns * side}
        height={rows * side}
        shapeRendering="crispEdges"
        className="cursor-pointer"
        onMouseMove={(event) => setPointed(cellAt(event))}
        onMouseLeave={() => setPointed(undefined)}
        onClick={(event) => setUrlState({ from: (cellAt(event) ?? 0) * jobsPerCell || undefined })}
      >
        {Array.from(outlines, ([each, outline]) => (
          <path key={each} d={outline} data-state={each} fill={JOB_LOOKS[each].colour} />
        ))}
        <pattern id={gaps} width={side} height={side} patternUnits="userSpaceOnUse">
          <path d={`M0 ${side}H${side}V0`} fill="none" stroke="var(--color-surface)" strokeWidth={side > 10 ? 4 : 2} />
        </pattern>
        <rect width="100%" height="100%" fill={`url(#${gaps})`} pointerEvents="none" />
      </svg>
      <figcaption className="mt-1.5 text-xs text-muted">
        {state
          ? `${which}: ${JOB_LOOKS[state].label.toLowerCase()}`
          : `A square is ${jobsPerCell === 1 ? "a job" : countOf(jobsPerCell, "job")}. Click one to start the table there.`}
      </figcaption>
    </figure>
  );
}
