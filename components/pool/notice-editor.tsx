import { Megaphone } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/kit/button";
import { Confirm } from "@/components/kit/confirm";
import { Problem } from "@/components/kit/feedback";
import { TextArea, TextField } from "@/components/kit/field";
import { FormDialog } from "@/components/kit/form-dialog";
import { api, useAction, useApi } from "@/lib/client/hooks";
import type { ReplyOf } from "@/lib/protocol";

const DAY_MS = 24 * 3_600_000;

export function NoticeEditor(): ReactNode {
  const notice = useApi("getNotice", {}).data?.notice;
  const remove = useAction("removeNotice");
  return (
    <>
      <Problem error={remove.error} />
      <FormDialog
        trigger={<Button icon={Megaphone}>{notice ? "Change the notice" : "Post a notice"}</Button>}
        title="A notice to all users"
        description="It is shown at the top of every page, and by commands such as gleaner submit and gleaner q."
        action="Post"
        onValues={({ text = "", endsAt = "" }) =>
          api.call("postNotice", { text, endsAt: new Date(endsAt).toISOString() })
        }
      >
        <Fields notice={notice} />
      </FormDialog>
      {notice && (
        <Confirm
          question="Remove the notice?"
          consequence="Users will no longer see it. The audit log keeps its text."
          action="Remove"
          onConfirm={() => remove.mutate({})}
        >
          <Button>Remove the notice</Button>
        </Confirm>
      )}
    </>
  );
}

function Fields({ notice }: { notice: ReplyOf<"getNotice">["notice"] | undefined }): ReactNode {
  const [endsAt] = useState(() => new Date(notice?.endsAt ?? Date.now() + DAY_MS));
  return (
    <>
      <TextArea label="Text" name="text" required maxLength={500} rows={4} defaultValue={notice?.text} />
      <TextField
        label="Show it until"
        name="endsAt"
        type="datetime-local"
        required
        max="9999-12-31T00:00"
        defaultValue={endsAt.toLocaleString("sv-SE").slice(0, -3).replace(" ", "T")}
        hint={`On your clock, in ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`}
      />
    </>
  );
}
