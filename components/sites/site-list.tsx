"use client";

import { Plus, Server } from "lucide-react";
import type { ReactNode } from "react";
import { LinkButton } from "@/components/kit/button";
import { Empty, Loaded } from "@/components/kit/feedback";
import { Card, PageHeader } from "@/components/kit/layout";
import { SiteTable, useSites } from "./site-table";

export function SiteList(): ReactNode {
  return (
    <>
      <PageHeader title="Sites" detail="Clusters and grids that take the work for which the campus has no room.">
        <LinkButton tone="primary" href="/add-site" icon={Plus}>
          Add a site
        </LinkButton>
      </PageHeader>
      <Card flush>
        <Loaded query={useSites()}>
          {({ sites }) =>
            sites.length === 0 ? (
              <Empty icon={Server} title="No sites yet">
                <p className="text-muted">
                  Add a Slurm, PBS, Grid Engine, HTCondor or ARC site on which you have an account.
                </p>
              </Empty>
            ) : (
              <SiteTable sites={sites} />
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
