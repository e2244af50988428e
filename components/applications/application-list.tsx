"use client";

import { AppWindow, FileCode, Plus, Split } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { LinkButton } from "@/components/kit/button";
import { Loaded } from "@/components/kit/feedback";
import { PageHeader } from "@/components/kit/layout";
import { useApi } from "@/lib/client/hooks";

export function ApplicationList(): ReactNode {
  const query = useApi("listApplications", {});
  return (
    <>
      <PageHeader
        title="Applications"
        detail="Programs that come as a form. Fill one in, or make your own and share it."
      >
        <LinkButton href="/applications/new" tone="primary" icon={Plus}>
          New application
        </LinkButton>
      </PageHeader>
      <Loaded query={query}>
        {({ applications }) => (
          <ul className="grid gap-3 sm:grid-cols-2 xl:grid-cols-3">
            {applications.map(({ id, owner, definition: { title, summary, fields } }) => {
              const Icon = owner ? AppWindow : fields.some(({ type }) => type === "parts") ? Split : FileCode;
              return (
                <li
                  key={id}
                  className="relative flex gap-3 rounded-lg border border-line bg-surface p-4 hover:border-edge"
                >
                  <span className="grid size-9 shrink-0 place-items-center rounded-md bg-accent/10 text-accent">
                    <Icon size={18} aria-hidden />
                  </span>
                  <div className="flex min-w-0 flex-col gap-1">
                    <Link
                      href={`/applications/${id}`}
                      prefetch={false}
                      className="font-semibold wrap-anywhere after:absolute after:inset-0"
                    >
                      {title}
                    </Link>
                    <p className="line-clamp-3 grow text-muted wrap-anywhere">{summary}</p>
                    <p className="text-xs text-muted">{owner ? `By ${owner}` : "Built in"}</p>
                  </div>
                </li>
              );
            })}
          </ul>
        )}
      </Loaded>
    </>
  );
}
