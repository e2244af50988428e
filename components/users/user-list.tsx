"use client";

import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/kit/button";
import { Copyable } from "@/components/kit/copy";
import { Empty, Loaded } from "@/components/kit/feedback";
import { TextField } from "@/components/kit/field";
import { SearchFilter, Toolbar } from "@/components/kit/filters";
import { FormDialog } from "@/components/kit/form-dialog";
import { Badge, Card, PageHeader } from "@/components/kit/layout";
import { type Column, Table } from "@/components/kit/table";
import { useUrlState } from "@/components/kit/url-state";
import { formatHours } from "@/components/reports/daily-usage";
import { api, useApi } from "@/lib/client/hooks";
import { formatCount } from "@/lib/model";
import type { Account, Share } from "@/lib/protocol";
import { quotaText } from "./quota";
import { AccountFields, UserActions } from "./user-actions";

export type Person = Account & { share: Share | undefined };

const PROVIDERS: Partial<Record<string, string>> = { local: "Password", ldap: "LDAP", oidc: "OIDC" };
const MOST_LISTED = 200;

const columnsOf = (poolStorageMiB: number | null): Column<Person>[] => [
  {
    heading: "Name",
    cell: ({ name, role, isDisabled, hasLapsed }) => (
      <span className="flex flex-wrap items-center gap-2">
        <span className="font-medium wrap-anywhere">{name}</span>
        {role === "admin" && <Badge>Admin</Badge>}
        {isDisabled && <Badge>Disabled</Badge>}
        {hasLapsed && !isDisabled && <Badge>Not confirmed by the campus</Badge>}
      </span>
    ),
  },
  {
    heading: "Signs in with",
    cell: ({ providers }) =>
      providers.map((each) => PROVIDERS[each] ?? each).join(", ") || <span className="text-muted">Nothing yet</span>,
    minor: true,
  },
  { heading: "Group", cell: ({ share }) => share?.group, minor: true },
  { heading: "Quota", cell: ({ share }) => quotaText(share, poolStorageMiB), minor: true },
  { heading: "Cores now", cell: ({ share }) => formatCount(share?.cores ?? 0), numeric: true, minor: true },
  { heading: "Core-hours", cell: ({ share }) => formatHours(share?.totalCoreHours ?? 0), numeric: true, minor: true },
];

export function UserList(): ReactNode {
  const query = useApi("listUsers", {});
  const shares = new Map(useApi("listShares", {}).data?.shares.map((share) => [share.user, share]));
  const poolStorageMiB = useApi("getRules", {}).data?.maxStorageMiB ?? null;
  const search = useUrlState("search")?.toLowerCase() ?? "";
  const [link, setLink] = useState<{ name: string; path: string }>();
  const add = async ({ name = "", role, email }: Partial<Record<string, string>>): Promise<void> =>
    setLink({
      name,
      ...(await api.call("createUser", { name, role: role === "admin" ? role : "user", email: email || undefined })),
    });
  const actions: Column<Person> = {
    heading: "Actions",
    actions: true,
    cell: (person) => <UserActions person={person} onLink={setLink} />,
  };
  return (
    <>
      <PageHeader title="Users" detail="With campus sign-in, an account appears here at its first sign-in.">
        <FormDialog
          trigger={
            <Button tone="primary" icon={Plus}>
              Add a user
            </Button>
          }
          title="Add a user"
          description="You get a link to send them, with which they choose a password."
          action="Add"
          onValues={add}
        >
          <TextField label="Name" name="name" autoCapitalize="none" autoComplete="off" required />
          <AccountFields />
        </FormDialog>
      </PageHeader>
      {link && (
        <Card>
          <Copyable
            label={`Send this link to ${link.name}. It sets a password, once, within a week.`}
            text={location.origin + link.path}
          />
        </Card>
      )}
      <Card flush>
        <Toolbar>
          <SearchFilter name="search" label="Search users" />
        </Toolbar>
        <Loaded query={query}>
          {({ users }) => {
            const rows = users
              .filter(({ name }) => name.includes(search))
              .map((user) => ({ ...user, share: shares.get(user.name) }));
            if (rows.length === 0) return <Empty title="No user matches." />;
            return (
              <>
                <Table
                  label="Users"
                  columns={[...columnsOf(poolStorageMiB), actions]}
                  rows={rows.slice(0, MOST_LISTED)}
                  keyOf={({ name }) => name}
                />
                {rows.length > MOST_LISTED && (
                  <p className="border-t border-line px-4 py-2 text-muted">
                    Search to find the other {formatCount(rows.length - MOST_LISTED)}.
                  </p>
                )}
              </>
            );
          }}
        </Loaded>
      </Card>
    </>
  );
}
