"use client";

import { type ReactNode, useState } from "react";
import { useAction, useApi } from "@/lib/client/hooks";
import type { Account, Link } from "@/lib/protocol";
import { Button } from "../kit/button";
import { Copyable } from "../kit/copy";
import { Loaded, Problem } from "../kit/feedback";
import { Form, SelectField, TextField } from "../kit/field";
import { Card, PageHeader } from "../kit/layout";
import { type Column, Table } from "../kit/table";
import { Time } from "../kit/time";

export function UserList(): ReactNode {
  const query = useApi("listUsers", {});
  const [create, relink] = [useAction("createUser"), useAction("createPasswordLink")];
  const [link, setLink] = useState<Link & { name: string }>();
  const showingLinkFor = (name: string) => ({ onSuccess: (made: Link) => setLink({ ...made, name }) });
  const columns: Column<Account>[] = [
    { heading: "Name", cell: ({ name }) => <span className="font-medium wrap-anywhere">{name}</span> },
    { heading: "Role", cell: ({ role }) => <span className="capitalize">{role}</span> },
    {
      heading: "Password",
      cell: ({ canSignIn }) => (canSignIn ? "Set" : <span className="text-warn">Not set yet</span>),
      minor: true,
    },
    { heading: "Added", cell: ({ createdAt }) => <Time at={createdAt} />, minor: true },
    {
      heading: "Actions",
      cell: ({ name }) => (
        <Button
          tone="quiet"
          aria-label={`New password link for ${name}`}
          onClick={() => relink.mutate({ user: name }, showingLinkFor(name))}
        >
          New password link
        </Button>
      ),
      actions: true,
    },
  ];
  return (
    <>
      <PageHeader title="Users" />
      <Card title="Add a user">
        <Form
          className="grid items-end gap-3 sm:grid-cols-[14rem_7rem_max-content]"
          onValues={({ name = "", role }) =>
            create.mutate({ name, role: role === "admin" ? role : "user" }, showingLinkFor(name))
          }
        >
          <TextField label="Name" name="name" autoCapitalize="none" autoComplete="off" required />
          <SelectField label="Role" name="role">
            <option value="user">User</option>
            <option value="admin">Admin</option>
          </SelectField>
          <Button type="submit" disabled={create.isPending}>
            Add
          </Button>
        </Form>
        <Problem error={create.error ?? relink.error} />
        {link && (
          <Copyable
            label={`Send this link to ${link.name}. It sets a password, once, within a week.`}
            text={location.origin + link.path}
          />
        )}
      </Card>
      <Card flush>
        <Loaded query={query}>
          {({ users }) => <Table label="Users" columns={columns} rows={users} keyOf={({ name }) => name} />}
        </Loaded>
      </Card>
    </>
  );
}
