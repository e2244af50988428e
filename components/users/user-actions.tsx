import { KeyRound, Pencil, UserRoundCheck, UserRoundX } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/kit/button";
import { Confirm } from "@/components/kit/confirm";
import { Problem } from "@/components/kit/feedback";
import { LimitField, SelectField, TextField } from "@/components/kit/field";
import { FormDialog } from "@/components/kit/form-dialog";
import { saveUnlessChanged } from "@/components/kit/shared-draft";
import { useUserName } from "@/components/shell/signed-in";
import { api, useAction, useApi, useChange } from "@/lib/client/hooks";
import { areEqual, newShare, type ShareTerms } from "@/lib/model";
import type { Account } from "@/lib/protocol";
import type { Person } from "./user-list";
import { mebibytesIn, StorageField } from "./storage-field";

export const capIn = (text = ""): number | null => (text.trim() === "" ? null : Number(text));

export function AccountFields({ account }: { account?: Account }): ReactNode {
  return (
    <div className="grid grid-cols-[2fr_1fr] gap-4">
      <TextField label="E-mail" name="email" type="email" defaultValue={account?.email ?? ""} />
      <SelectField
        label="Role"
        name="role"
        defaultValue={account?.role}
        hint={account?.role === "admin" && "If you make them a user, the enrolment tokens that they made end."}
      >
        <option value="user">User</option>
        <option value="admin">Admin</option>
      </SelectField>
    </div>
  );
}

export function UserActions({
  person,
  onLink,
}: {
  person: Person;
  onLink: (link: { name: string; path: string }) => void;
}): ReactNode {
  const { name, isDisabled, providers } = person;
  const relink = useChange(
    () => api.call("createPasswordLink", { user: name }),
    ({ path }) => onLink({ name, path }),
  );
  const set = useAction("setUser");
  const isOwn = useUserName() === name;
  return (
    <div className="flex flex-wrap justify-end whitespace-normal sm:flex-nowrap">
      <Problem error={relink.error ?? set.error} />
      {!isDisabled && providers.every((each) => each === "local") && (
        <Button
          tone="quiet"
          icon={KeyRound}
          title="New password link"
          aria-label={`New password link for ${name}`}
          onClick={() => relink.mutate(undefined)}
        />
      )}
      <EditUser person={person} />
      {isDisabled ? (
        <Button
          tone="quiet"
          icon={UserRoundCheck}
          title="Enable"
          aria-label={`Enable ${name}`}
          onClick={() => set.mutate({ user: name, isDisabled: false })}
        />
      ) : (
        <Confirm
          question={`Disable ${name}?`}
          consequence="They are signed out everywhere, and their tokens end for good. Their jobs and results stay."
          about={{ kind: "user", name }}
          action="Disable"
          onConfirm={() => set.mutate({ user: name, isDisabled: true })}
        >
          <Button tone="quiet" icon={UserRoundX} title="Disable" aria-label={`Disable ${name}`} disabled={isOwn} />
        </Confirm>
      )}
    </div>
  );
}

const accountOf = (person: Pick<Account, "role" | "email"> | undefined): unknown => [person?.role, person?.email];

const termsOf = ({ group, factor, maxCores, maxOpenJobs, maxStorageMiB }: ShareTerms = newShare("")): ShareTerms => ({
  group,
  factor,
  maxCores,
  maxOpenJobs,
  maxStorageMiB,
});

/** The account and the share are two records, and each is saved only if it was edited. */
async function saveUser(values: Partial<Record<string, string>>, opened: Person): Promise<void> {
  const user = opened.name;
  const account = {
    role: values.role === "admin" ? ("admin" as const) : ("user" as const),
    email: values.email || null,
  };
  const terms = {
    group: values.group || null,
    factor: Number(values.factor),
    maxCores: capIn(values.maxCores),
    maxOpenJobs: capIn(values.maxOpenJobs),
    maxStorageMiB: mebibytesIn(values.maxStorage),
  };
  if (!areEqual(accountOf(account), accountOf(opened)))
    await saveUnlessChanged({
      what: `the account ${user}`,
      opened: accountOf(opened),
      read: async () => (await api.call("listUsers", {})).users.find(({ name }) => name === user),
      partOf: accountOf,
      write: (latest) => api.call("setUser", { user, ...account, etag: latest?.etag }),
    });
  if (!areEqual(terms, termsOf(opened.share)))
    await saveUnlessChanged({
      what: `the share of ${user}`,
      opened: termsOf(opened.share),
      read: async () => (await api.call("listShares", {})).shares.find((each) => each.user === user),
      partOf: termsOf,
      write: (latest) => api.call("setShare", { user, ...terms, etag: latest?.etag ?? null }),
    });
}

function EditUser({ person }: { person: Person }): ReactNode {
  const { name: user, share = newShare(user) } = person;
  const groups = useApi("getRules", {}).data?.groups ?? [];
  return (
    <FormDialog
      trigger={<Button tone="quiet" icon={Pencil} title="Edit" aria-label={`Edit ${user}`} />}
      title={`Edit ${user}`}
      description="Their account, their share of the pool and their quota."
      action="Save"
      basis={person}
      onValues={saveUser}
    >
      <AccountFields account={person} />
      <div className="grid grid-cols-2 gap-4">
        <SelectField label="Group" name="group" defaultValue={share.group ?? ""}>
          <option value="">None</option>
          {groups.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </SelectField>
        <TextField
          label="Share factor"
          name="factor"
          type="number"
          min={1}
          step="any"
          required
          defaultValue={share.factor}
          hint="The default is 1,000. A lower factor gives a larger share."
        />
        <LimitField label="Most cores at once" name="maxCores" limit={share.maxCores} />
        <LimitField label="Most unfinished jobs" name="maxOpenJobs" limit={share.maxOpenJobs} />
        <StorageField label="Most storage, in GB" without="The pool's" limitMiB={share.maxStorageMiB} />
      </div>
    </FormDialog>
  );
}
