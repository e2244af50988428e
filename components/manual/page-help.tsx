import type { ReactNode } from "react";
import { manualPath } from "@/lib/client/manual-links";
import { HelpLink } from "./help-link";
import { HELP_OF_PAGES } from "./help-of-pages";

export function PageHelp({ path }: { path: string }): ReactNode {
  const page = HELP_OF_PAGES[path.split("/")[1] ?? ""];
  return (
    page && (
      <p className="pt-2">
        <HelpLink href={manualPath(page)}>Help with this page</HelpLink>
      </p>
    )
  );
}
