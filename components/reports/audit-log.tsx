"use client";

import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { LinkButton, TextLink } from "@/components/kit/button";
import { Empty, Loaded } from "@/components/kit/feedback";
import { FilterChip, SelectFilter, Toolbar } from "@/components/kit/filters";
import { Card, More, PageHeader } from "@/components/kit/layout";
import { OlderPager } from "@/components/kit/pager";
import { type Column, Table } from "@/components/kit/table";
import { Time } from "@/components/kit/time";
import { useUrlState } from "@/components/kit/url-state";
import { api, useApi } from "@/lib/client/hooks";
import { countOf } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";

type Entry = ReplyOf<"listAudits">["entries"][number];

const MOST_SHOWN = 4;

function Action({ at, admin, sentence, settings }: Entry): ReactNode {
  const text = <p className="text-xs text-muted">{settings.join(" ")}</p>;
  return (
    <div className="wrap-anywhere">
      <p className="text-xs text-muted md:hidden">
        <Time at={at} />
      </p>
      <p>
        <span className="font-medium">{admin}</span>
        {sentence.slice(admin.length)}
      </p>
      {settings.length > MOST_SHOWN ? <More label={countOf(settings.length, "setting")}>{text}</More> : text}
    </div>
  );
}

const COLUMNS: Column<Entry>[] = [
  {
    heading: "When",
    minor: true,
    cell: ({ at }) => (
      <span className="text-muted">
        <Time at={at} />
      </span>
    ),
  },
  { heading: "Who did what", wide: true, cell: (entry) => <Action {...entry} /> },
];

export function AuditPage(): ReactNode {
  const admin = useUrlState("admin");
  const target = useUrlState("target");
  const before = useUrlState("before");
  const query = useApi(
    "listAudits",
    { admin, target, before: Number(before) || undefined, limit: 50 },
    { revision: 0 },
  );
  const admins = useApi("listUsers", {}).data?.users.filter(({ role }) => role === "admin") ?? [];
  return (
    <>
      <PageHeader
        title="Audit log"
        detail="Every change that needs an admin, and all that an admin does to another user's work."
      >
        <LinkButton download href={api.urlOf("downloadAudits", { admin, target })} icon={Download}>
          Download CSV
        </LinkButton>
      </PageHeader>
      <Card flush>
        <Toolbar>
          <SelectFilter name="admin" label="Admin" all="All admins" choices={admins.map(({ name }) => [name, name])} />
          {target && <FilterChip name="target">{target}</FilterChip>}
        </Toolbar>
        <Loaded query={query}>
          {({ entries, next }) => (
            <>
              {entries.length === 0 ? (
                <Empty title="Nothing has been recorded." />
              ) : (
                <Table label="Audit log" columns={COLUMNS} rows={entries} keyOf={({ id }) => id} />
              )}
              <OlderPager next={next} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}

/** The latest changes to one thing. */
export function AuditCard({ target }: { target: string }): ReactNode {
  const { data } = useApi("listAudits", { target, limit: 5 });
  if (!data?.entries.length) return null;
  return (
    <Card
      title="Changes by admins"
      aside={data.next !== null && <TextLink href={`/audit?target=${encodeURIComponent(target)}`}>See all</TextLink>}
      flush
    >
      <Table label="Changes by admins" columns={COLUMNS} rows={data.entries} keyOf={({ id }) => id} />
    </Card>
  );
}
