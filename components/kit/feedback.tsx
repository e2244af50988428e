import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Info, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "@/lib/client";
import { HelpLink } from "../manual/help-link";

export function Problem({ error }: { error: Error | null | undefined }): ReactNode {
  if (!error) return null;
  return (
    <p
      role="alert"
      className="flex gap-2 rounded-md border border-bad/40 bg-bad/5 px-3 py-2 whitespace-pre-line wrap-anywhere"
    >
      <CircleAlert size={16} aria-hidden className="mt-0.5 shrink-0 text-bad" />
      <span className="min-w-0">
        {error.message}{" "}
        {error instanceof ApiError && error.help && <HelpLink href={error.help}>Help with this</HelpLink>}
      </span>
    </p>
  );
}

export function Notice({ children }: { children: ReactNode }): ReactNode {
  return (
    <p className="flex gap-2 rounded-md border border-warn/40 bg-warn/5 px-3 py-2 wrap-anywhere">
      <Info size={16} aria-hidden className="mt-0.5 shrink-0 text-warn" />
      <span className="min-w-0 whitespace-pre-line">{children}</span>
    </p>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon?: LucideIcon;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="flex flex-col items-center gap-2 px-4 py-10 text-center">
      {Icon && <Icon size={28} strokeWidth={1.5} aria-hidden className="text-muted" />}
      <p className={Icon ? "text-base font-semibold" : "text-muted"}>{title}</p>
      {children}
    </div>
  );
}

const isGone = (error: Error | null): boolean =>
  error instanceof ApiError && (error.code === "not-found" || error.code === "forbidden");

/**
 * The loading and error states of a query. What was loaded stays on show while the portal is away, but not once the
 * portal says that it has been deleted or may no longer be seen.
 */
export function Loaded<Data>({
  query,
  children,
}: {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}): ReactNode {
  if (query.data !== undefined && !isGone(query.error)) return children(query.data);
  if (query.error) return <Problem error={query.error} />;
  return (
    <div role="status" aria-label="Loading" className="space-y-3 p-4 motion-safe:animate-pulse">
      {["w-1/3", "w-full", "w-4/5"].map((width) => (
        <div key={width} className={`h-4 rounded bg-line ${width}`} />
      ))}
    </div>
  );
}
