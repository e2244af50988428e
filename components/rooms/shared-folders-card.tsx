import { Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Notice } from "@/components/kit/feedback";
import { api } from "@/lib/client/hooks";
import { accountsIn, describeSharedFolders, type SharedFolders, sharedFoldersOf } from "@/lib/model";
import { Button } from "../kit/button";
import { CheckField, TextArea } from "../kit/field";
import { FormDialog } from "../kit/form-dialog";
import { Card } from "../kit/layout";
import { saveUnlessChanged } from "../kit/shared-draft";
import { readRoom } from "./read-room";

function termsIn({ paths = "", sameNames, accounts = "" }: Partial<Record<string, string>>): SharedFolders {
  const listed = accountsIn(accounts);
  if (!listed) throw new Error("Write each of the other accounts on a line of its own, as USER=ACCOUNT.");
  return {
    paths: paths.split("\n").filter((path) => path.trim()),
    sameNames: sameNames !== undefined,
    accounts: listed,
  };
}

export function SharedFoldersCard({ room, terms }: { room: string; terms: SharedFolders }): ReactNode {
  const [notices, setNotices] = useState<string[]>([]);
  const dialog = (
    <FormDialog
      trigger={
        <Button icon={Pencil} aria-label="Change the shared folders">
          Change
        </Button>
      }
      title="Shared folders"
      description="Jobs with should_transfer_files = NO or IF_NEEDED run in these, under their users' own accounts."
      action="Save"
      basis={terms}
      onValues={async (values, opened) => {
        const sharedFolders = termsIn(values);
        const saved = await saveUnlessChanged({
          what: "the shared folders",
          opened,
          read: () => readRoom(room),
          partOf: sharedFoldersOf,
          write: ({ etag }) => api.call("setRoom", { room, etag, sharedFolders }),
        });
        setNotices(saved.notices);
      }}
    >
      <TextArea
        label="Folders"
        name="paths"
        hint="One on each line. The room's Linux machines and its users' computers must mount each at the same path."
        defaultValue={terms.paths.join("\n")}
      />
      <CheckField
        label="A user's account on the machines has their name in the portal"
        name="sameNames"
        defaultChecked={terms.sameNames}
      />
      <TextArea
        label="Other accounts"
        name="accounts"
        hint="One on each line, as USER=ACCOUNT."
        defaultValue={Object.entries(terms.accounts)
          .map((pair) => pair.join("="))
          .join("\n")}
      />
    </FormDialog>
  );
  return (
    <Card title="Shared folders" aside={dialog}>
      <p className="wrap-anywhere text-muted">{describeSharedFolders(terms)}</p>
      {notices.map((notice) => (
        <Notice key={notice}>{notice}</Notice>
      ))}
    </Card>
  );
}
