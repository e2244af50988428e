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
      <div className="flex flex-wrap gap-2">{children}</div>
    </header>
  );
}

/** A table goes in `flush`, so that its lines reach the edges. */
export function Card({ title, flush, children }: { title?: string; flush?: boolean; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="min-w-0 rounded-lg border border-line bg-surface">
      {title && <h2 className="border-b border-line px-4 py-2.5 font-semibold">{title}</h2>}
      <div className={flush ? undefined : "space-y-4 p-4"}>{children}</div>
    </section>
  );
}

export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="grid grid-cols-2 gap-4 sm:grid-cols-4">
      {Object.entries(facts).map(([name, value]) => (
        <div key={name} className="min-w-0">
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
