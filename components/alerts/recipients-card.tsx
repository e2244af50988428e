import { Pencil, Send } from "lucide-react";
import type { ReactNode } from "react";
import { api, useAction } from "@/lib/client/hooks";
import { invalid, isMailAddress, quoted } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { Button } from "../kit/button";
import { Notice, Problem } from "../kit/feedback";
import { CheckField, namesIn, TextField } from "../kit/field";
import { FormDialog } from "../kit/form-dialog";
import { Card, Facts } from "../kit/layout";

type Alerts = ReplyOf<"getAlerts">;

export function RecipientsCard({ alerts }: { alerts: Alerts }): ReactNode {
  const { etag, emails, canMail, webhookHost, failures } = alerts;
  const test = useAction("testAlerts");
  const hasAny = emails.length > 0 || webhookHost !== null;
  // A test says nothing of settings that have changed since.
  const deliveries = (test.variables as { etag?: string } | undefined)?.etag === etag ? test.data?.deliveries : [];
  const aside = (
    <>
      <Button icon={Send} disabled={!hasAny || test.isPending} onClick={() => test.mutate({ etag })}>
        Send a test
      </Button>
      <RecipientsDialog alerts={alerts} />
    </>
  );
  return (
    <Card title="Who is told" aside={aside}>
      {emails.length > 0 && <Facts facts={{ "By e-mail": emails.join(", ") }} />}
      {webhookHost && <Facts facts={{ "By a webhook at": webhookHost }} />}
      {!hasAny && <Notice>Nobody is told of trouble yet. Give an e-mail address or a webhook.</Notice>}
      {emails.length > 0 && !canMail && failures.length === 0 && (
        <Notice>No e-mail can be sent until the portal is started with GLEANER_SMTP_URL.</Notice>
      )}
      {failures.map(({ to, fault }) => (
        <Problem key={to} error={new Error(`An alert could not be sent to ${to}, and will be tried again. ${fault}`)} />
      ))}
      <Problem error={test.error} />
      {deliveries?.map(({ to, fault }) =>
        fault ? (
          <Problem key={to} error={new Error(`The test could not be sent to ${to}. ${fault}`)} />
        ) : (
          <p key={to} role="status" className="text-good wrap-anywhere">
            The test was sent to {to}.
          </p>
        ),
      )}
    </Card>
  );
}

async function save(values: Partial<Record<string, string>>, { etag }: Alerts): Promise<unknown> {
  const emails = namesIn(values.emails);
  const wrong = emails.find((each) => !isMailAddress(each));
  if (wrong) throw invalid(`${quoted(wrong)} is not an e-mail address.`);
  const webhook = values.webhook?.trim() || (values.removesWebhook ? null : undefined);
  return api.call("setAlerts", { etag, emails, ...(webhook !== undefined && { secrets: { webhook } }) });
}

function RecipientsDialog({ alerts }: { alerts: Alerts }): ReactNode {
  const { emails, webhookHost } = alerts;
  return (
    <FormDialog
      trigger={<Button icon={Pencil}>Choose who</Button>}
      title="Who is told"
      description="Somebody who is added is also told of the troubles that there are now."
      action="Save"
      basis={alerts}
      onValues={save}
    >
      <TextField
        label="E-mail addresses"
        name="emails"
        defaultValue={emails.join(", ")}
        hint="Separate them with commas."
      />
      <TextField
        label="Webhook address"
        name="webhook"
        autoComplete="off"
        spellCheck={false}
        placeholder={webhookHost ? `Leave empty to keep the one at ${webhookHost}` : "https://"}
        hint="The address of a webhook in Slack, Teams, Mattermost or a program of your own. It is a secret, so it is stored encrypted and never shown again."
      />
      {webhookHost && (
        <CheckField
          label="Remove the webhook"
          name="removesWebhook"
          hint="To use it again, you would have to paste its address."
        />
      )}
    </FormDialog>
  );
}
