import { BookOpen } from "lucide-react";
import type { ReactNode } from "react";

/** It opens beside the page, so that a form which is half filled in stays as it is. */
export function HelpLink({ href, children }: { href: string; children: ReactNode }): ReactNode {
  return (
    <a
      href={href}
      target="_blank"
      className="inline-flex items-center gap-1.5 font-medium text-accent underline decoration-accent/40 underline-offset-2 print:hidden"
    >
      <BookOpen size={14} aria-hidden className="shrink-0" />
      {children}
    </a>
  );
}
