import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";

export function PageHeader({
  title,
  detail,
  children,
}: {
  title: ReactNode;
  detail?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <header className="flex flex-wrap items-start justify-between gap-3">
      <div className="min-w-0">
        <h1 className="text-xl font-semibold tracking-tight wrap-anywhere">{title}</h1>
        {detail && <p className="mt-0.5 text-muted">{detail}</p>}
      </div>
      <div className="flex flex-wrap items-center gap-2">{children}</div>
    </header>
  );
}

interface CardProps {
  title?: string;
  /** Shown beside the title. */
  aside?: ReactNode;
  /** For a table, so that its lines reach the edges. */
  flush?: boolean;
  children: ReactNode;
}

export function Card({ title, aside, flush, children }: CardProps): ReactNode {
  return (
    <section aria-label={title} className="min-w-0 rounded-lg border border-line bg-surface">
      {title && (
        <div className="flex min-h-11 flex-wrap items-center justify-between gap-x-3 gap-y-1 border-b border-line px-4 py-1.5">
          <h2 className="font-semibold wrap-anywhere">{title}</h2>
          {aside && <div className="flex flex-wrap items-center gap-2 text-muted">{aside}</div>}
        </div>
      )}
      <div className={flush ? undefined : "space-y-4 p-4"}>{children}</div>
    </section>
  );
}

/** Fields that most people leave as they are. */
export function More({ label, open, children }: { label: string; open?: boolean; children: ReactNode }): ReactNode {
  return (
    <details open={open} className="group">
      <summary className="flex w-fit cursor-pointer list-none items-center gap-1 font-medium text-muted hover:text-ink">
        <ChevronRight size={15} aria-hidden className="transition-transform group-open:rotate-90" />
        {label}
      </summary>
      <div className="mt-3 space-y-4">{children}</div>
    </details>
  );
}

export function Badge({ children }: { children: ReactNode }): ReactNode {
  return (
    <span className="rounded border border-line px-1.5 py-px text-xs font-medium whitespace-nowrap text-muted">
      {children}
    </span>
  );
}

export function Meter({ label, part, whole }: { label: string; part: number; whole: number }): ReactNode {
  const percent = Math.min(Math.floor((100 * part) / Math.max(whole, 1)), 100);
  return (
    <div
      role="progressbar"
      aria-label={label}
      aria-valuenow={percent}
      className="h-1.5 overflow-hidden rounded-full bg-line"
    >
      <div className="h-full bg-accent transition-[width]" style={{ width: `${percent}%` }} />
    </div>
  );
}

/** A text of more characters than this gets a line of its own. */
const LONG_FACT = 60;

export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="grid grid-cols-[repeat(auto-fit,minmax(8.5rem,1fr))] gap-4">
      {Object.entries(facts).map(([name, value]) => (
        <div key={name} className={typeof value === "string" && value.length > LONG_FACT ? "col-span-full" : "min-w-0"}>
          <dt className="text-xs text-muted">{name}</dt>
          <dd className="mt-0.5 text-base font-medium wrap-anywhere">{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Code({ children }: { children: string }): ReactNode {
  return (
    <pre
      tabIndex={0}
      className="max-h-80 overflow-auto rounded-md bg-sunken p-3 font-mono text-xs whitespace-pre-wrap wrap-anywhere"
    >
      {children}
    </pre>
  );
}
