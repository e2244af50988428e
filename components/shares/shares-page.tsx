"use client";

import { Pencil, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { Button, TextLink } from "@/components/kit/button";
import { Confirm } from "@/components/kit/confirm";
import { Empty, Loaded, Problem } from "@/components/kit/feedback";
import { LimitField, TextField } from "@/components/kit/field";
import { FormDialog } from "@/components/kit/form-dialog";
import { Card, PageHeader } from "@/components/kit/layout";
import { type Column, Table } from "@/components/kit/table";
import { capIn } from "@/components/users/user-actions";
import { useApi, useChange } from "@/lib/client/hooks";
import { formatCount, type GroupRule, type PoolRules, someOf } from "@/lib/model";
import type { Share } from "@/lib/protocol";
import { PoolSettings } from "./pool-settings";
import { saveListed } from "./save-rules";
import { StorageRules } from "./storage-rules";

type Values = Partial<Record<string, string>>;
type Licence = PoolRules["limits"][number];

export function SharesPage(): ReactNode {
  const query = useApi("getRules", {});
  return (
    <>
      <PageHeader
        title="Shares"
        detail={
          <>
            How the pool is divided. Each user's own group, factor and quota are under{" "}
            <TextLink href="/users">Users</TextLink>.
          </>
        }
      />
      <Loaded query={query}>
        {(rules) => (
          <>
            <Groups groups={rules.groups} />
            <Licences limits={rules.limits} />
            <PoolSettings rules={rules} />
            <StorageRules rules={rules} />
          </>
        )}
      </Loaded>
    </>
  );
}

const REMOVALS = {
  groups: {
    kind: "group",
    noun: "group",
    consequence: "Its weight and its limit on cores are deleted. The reports still count its past use.",
  },
  limits: {
    kind: "licence",
    noun: "limit",
    consequence: "Any number of jobs that name this licence can then run at once.",
  },
} as const;

function Remove({ list, item }: { list: "groups" | "limits"; item: GroupRule | Licence }): ReactNode {
  const remove = useChange(() => saveListed(list, item, undefined));
  const { kind, noun, consequence } = REMOVALS[list];
  return (
    <>
      <Problem error={remove.error} />
      <Confirm
        question={`Remove the ${noun} ${item.name}?`}
        consequence={consequence}
        about={{ kind, name: item.name }}
        action={`Remove the ${noun}`}
        onConfirm={() => remove.mutate(undefined)}
      >
        <Button tone="quiet" icon={Trash2} title="Remove" aria-label={`Remove ${item.name}`} />
      </Confirm>
    </>
  );
}

const editButton = (name: string): ReactNode => (
  <Button tone="quiet" icon={Pencil} title="Edit" aria-label={`Edit ${name}`} />
);

function Groups({ groups }: { groups: GroupRule[] }): ReactNode {
  const shares = useApi("listShares", {}).data?.shares ?? [];
  const membersOf = ({ name }: GroupRule): Share[] => shares.filter(({ group }) => group === name);
  const columns: Column<GroupRule>[] = [
    { heading: "Group", cell: ({ name }) => <span className="font-medium wrap-anywhere">{name}</span> },
    {
      heading: "Members",
      cell: (group) => (
        <span className="text-muted">
          {someOf(
            membersOf(group).map(({ user }) => user),
            5,
          ) || "None"}
        </span>
      ),
      minor: true,
    },
    { heading: "Weight", cell: ({ weight }) => weight, numeric: true },
    {
      heading: "Cores now",
      cell: (group) => formatCount(membersOf(group).reduce((sum, { cores }) => sum + cores, 0)),
      numeric: true,
      minor: true,
    },
    { heading: "Most cores", cell: ({ maxCores }) => maxCores ?? "No limit", numeric: true },
    {
      heading: "Actions",
      cell: (group) => (
        <div className="flex justify-end">
          <GroupDialog group={group} />
          <Remove list="groups" item={group} />
        </div>
      ),
      actions: true,
    },
  ];
  return (
    <Card title="Groups" aside={<GroupDialog />} flush>
      {groups.length === 0 ? (
        <Empty title="There are no groups, so users share the pool evenly." />
      ) : (
        <Table label="Groups" columns={columns} rows={groups} keyOf={({ name }) => name} />
      )}
    </Card>
  );
}

function GroupDialog({ group }: { group?: GroupRule }): ReactNode {
  const save = ({ name = "", weight, maxCores }: Values, opened: GroupRule | undefined): Promise<unknown> =>
    saveListed("groups", opened, { name: name.trim(), weight: Number(weight), maxCores: capIn(maxCores) });
  return (
    <FormDialog
      trigger={group ? editButton(group.name) : <Button icon={Plus}>Add a group</Button>}
      title={group ? `Edit ${group.name}` : "Add a group"}
      action="Save"
      basis={group}
      onValues={save}
      description="Groups that compete get cores in proportion to their weights. Users in no group have a weight of 1 together."
    >
      <TextField label="Name" name="name" required readOnly={group !== undefined} defaultValue={group?.name} />
      <div className="grid grid-cols-2 gap-4">
        <TextField
          label="Weight"
          name="weight"
          type="number"
          min={0.001}
          step="any"
          required
          defaultValue={group?.weight ?? 1}
        />
        <LimitField label="Most cores at once" name="maxCores" limit={group?.maxCores} />
      </div>
    </FormDialog>
  );
}

function Licences({ limits }: { limits: Licence[] }): ReactNode {
  const columns: Column<Licence>[] = [
    { heading: "Licence", cell: ({ name }) => <span className="font-medium wrap-anywhere">{name}</span>, wide: true },
    { heading: "Jobs at once", cell: ({ count }) => formatCount(count), numeric: true },
    {
      heading: "Actions",
      cell: (licence) => (
        <div className="flex justify-end">
          <LicenceDialog licence={licence} />
          <Remove list="limits" item={licence} />
        </div>
      ),
      actions: true,
    },
  ];
  return (
    <Card title="Licence limits" aside={<LicenceDialog />} flush>
      {limits.length === 0 ? (
        <Empty title="No licence is limited." />
      ) : (
        <Table label="Licence limits" columns={columns} rows={limits} keyOf={({ name }) => name} />
      )}
    </Card>
  );
}

function LicenceDialog({ licence }: { licence?: Licence }): ReactNode {
  const save = ({ name = "", count }: Values, opened: Licence | undefined): Promise<unknown> =>
    saveListed("limits", opened, { name: name.trim(), count: Number(count) });
  return (
    <FormDialog
      trigger={licence ? editButton(licence.name) : <Button icon={Plus}>Add a limit</Button>}
      title={licence ? `Edit ${licence.name}` : "Add a limit"}
      action="Save"
      basis={licence}
      onValues={save}
      description="A job takes one by naming it in concurrency_limits."
    >
      <div className="grid grid-cols-2 gap-4">
        <TextField
          label="Name"
          name="name"
          placeholder="matlab"
          required
          readOnly={licence !== undefined}
          defaultValue={licence?.name}
        />
        <TextField label="Jobs at once" name="count" type="number" min={0} required defaultValue={licence?.count} />
      </div>
    </FormDialog>
  );
}
