"use client";

import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { LinkButton } from "@/components/kit/button";
import { Loaded } from "@/components/kit/feedback";
import { Card, Facts, PageHeader } from "@/components/kit/layout";
import { DailyUsage, formatHours } from "@/components/reports/daily-usage";
import { useIsAdmin, useUserName } from "@/components/shell/signed-in";
import { api, useApi } from "@/lib/client/hooks";
import { formatCount } from "@/lib/model";
import { lastDays } from "../reports/period";
import { ClientsCard } from "./clients-card";
import { CommandCard } from "./command-card";
import { Credentials } from "./credentials";
import { PasswordCard } from "./password-card";
import { StorageCard } from "./storage-card";
import { Tokens } from "./tokens";

const DAYS_SHOWN = 30;

export function AccountPage(): ReactNode {
  const name = useUserName();
  const isAdmin = useIsAdmin();
  const [period] = useState(() => lastDays(DAYS_SHOWN));
  const query = useApi("listShares", {});
  const usage = useApi("getUsage", { by: "day", user: name, ...period }).data?.rows ?? [];
  return (
    <>
      <PageHeader title="Account" detail={`Signed in as ${name}${isAdmin ? ", an admin" : ""}`} />
      <Card title="Your use and quota">
        <Loaded query={query}>
          {({ shares }) => {
            const {
              cores = 0,
              totalCoreHours = 0,
              maxCores = null,
              maxOpenJobs = null,
              group,
            } = shares.find(({ user }) => user === name) ?? {};
            const limit = (most: number | null): string => (most === null ? "No limit" : formatCount(most));
            return (
              <Facts
                facts={{
                  "Cores now": formatCount(cores),
                  "Core-hours in all": formatHours(totalCoreHours),
                  "Most cores at once": limit(maxCores),
                  "Most unfinished jobs": limit(maxOpenJobs),
                  Group: group ?? "None",
                }}
              />
            );
          }}
        </Loaded>
      </Card>
      <Card
        title={`Core-hours in the last ${DAYS_SHOWN} days`}
        aside={
          <LinkButton
            download
            href={api.urlOf("downloadUsage", { by: "day", user: name, ...period })}
            tone="quiet"
            icon={Download}
          >
            CSV
          </LinkButton>
        }
      >
        <DailyUsage rows={usage} {...period} />
      </Card>
      <CommandCard />
      <ClientsCard />
      <StorageCard />
      <PasswordCard />
      <Tokens />
      <Credentials />
    </>
  );
}
