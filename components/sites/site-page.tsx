"use client";

import { CircleCheck, CircleX, Pause, Play, Stethoscope, Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { Button } from "@/components/kit/button";
import { Confirm } from "@/components/kit/confirm";
import { Loaded, Notice, Problem } from "@/components/kit/feedback";
import { Badge, Card, Code, Facts, PageHeader } from "@/components/kit/layout";
import { saveUnlessChanged } from "@/components/kit/shared-draft";
import { AuditCard } from "@/components/reports/audit-log";
import { api, useAction, useApi, useChange } from "@/lib/client/hooks";
import { formatDuration, formatShare } from "@/lib/client/site-words";
import { countOf, formatCount, SITE_KIND_NAMES } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { PilotList } from "./pilot-list";
import { draftOf } from "./site-draft";
import { SiteEditor } from "./site-editor";

export function SitePage({ name }: { name: string }): ReactNode {
  const query = useApi("getSite", { site: name });
  const router = useRouter();
  const test = useAction("testSite");
  const toggle = useAction("setSite");
  const remove = useChange(
    () => api.call("removeSite", { site: name }),
    () => router.push("/sites"),
  );
  return (
    <Loaded query={query}>
      {({ kind, isEnabled, pilots, week, troubles, settings, secrets }) => (
        <>
          <PageHeader
            title={name}
            detail={
              <>
                {SITE_KIND_NAMES[kind]} {!isEnabled && <Badge>Disabled</Badge>}
              </>
            }
          >
            <Button icon={Stethoscope} disabled={test.isPending} onClick={() => test.mutate({ site: name })}>
              {test.isPending ? "Testing…" : "Test"}
            </Button>
            {isEnabled ? (
              <Confirm
                question={`Disable ${name}?`}
                consequence={`Running jobs finish, and no more start there. Jobs that can run nowhere else wait until it is enabled.${pilots.waiting > 0 ? ` ${countOf(pilots.waiting, "waiting pilot")} will be taken out of its queue.` : ""}`}
                action="Disable the site"
                onConfirm={() => toggle.mutate({ site: name, isEnabled: false })}
              >
                <Button icon={Pause}>Disable</Button>
              </Confirm>
            ) : (
              <Button icon={Play} onClick={() => toggle.mutate({ site: name, isEnabled: true })}>
                Enable
              </Button>
            )}
            <Confirm
              question={`Remove ${name}?`}
              consequence="Its settings and secrets are deleted for good."
              about={{ kind: "site", name }}
              action="Remove the site"
              onConfirm={() => remove.mutate(undefined)}
            >
              <Button tone="danger" icon={Trash2}>
                Remove
              </Button>
            </Confirm>
          </PageHeader>
          <Problem error={test.error ?? toggle.error ?? remove.error} />
          {troubles.map(({ cause, action }) => (
            <Notice key={cause}>{`${cause}\n${action}`}</Notice>
          ))}
          {test.data && <Checks checks={test.data.checks} />}
          <Card>
            <Facts
              facts={{
                "Pilots running": `${formatCount(pilots.running)} of ${formatCount(pilots.running + pilots.waiting)}`,
                "Cores working": `${formatCount(pilots.coresInUse)} of ${formatCount(pilots.cores)}`,
                "Queue time, 7 days": formatDuration(week.medianQueueSeconds),
                "Useful share, 7 days": formatShare(week.usefulShare),
                "Jobs, 7 days": formatCount(week.jobs),
                "Failed pilots, 7 days": formatCount(week.failed),
              }}
            />
          </Card>
          <PilotList site={name} />
          <SiteEditor
            saved={draftOf(settings)}
            kept={secrets}
            action="Save the site"
            onSave={(change, opened) =>
              saveUnlessChanged({
                what: "this site",
                opened,
                read: () => api.call("getSite", { site: name }),
                partOf: (latest) => draftOf(latest.settings),
                write: ({ etag }) => api.call("setSite", { site: name, ...change, etag }),
              }).finally(test.reset)
            }
          />
          <AuditCard target={`site ${name}`} />
        </>
      )}
    </Loaded>
  );
}

function Checks({ checks }: ReplyOf<"testSite">): ReactNode {
  return (
    <Card title={checks.every(({ isPassed }) => isPassed) ? "It has passed its test" : "It has failed its test"}>
      {checks.map(({ what, isPassed, detail }) => (
        <div key={what} className="space-y-1">
          <p className="flex items-center gap-2 font-medium">
            {isPassed ? (
              <CircleCheck size={15} role="img" aria-label="Passed" className="text-good" />
            ) : (
              <CircleX size={15} role="img" aria-label="Failed" className="text-bad" />
            )}
            {what}
          </p>
          {detail && <Code>{detail}</Code>}
        </div>
      ))}
    </Card>
  );
}
