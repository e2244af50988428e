import { useQuery } from "@tanstack/react-query";
import { RotateCw, Tag, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button, buttonClass, TextLink } from "@/components/kit/button";
import { Confirm } from "@/components/kit/confirm";
import { Loaded, Problem } from "@/components/kit/feedback";
import { TextField } from "@/components/kit/field";
import { FormDialog } from "@/components/kit/form-dialog";
import { Card, Code } from "@/components/kit/layout";
import { JOB_LOOKS, StateLabel } from "@/components/kit/state";
import { Time } from "@/components/kit/time";
import { ShareDialog } from "@/components/sharing/share-dialog";
import { useIsAdmin, useUserName } from "@/components/shell/signed-in";
import { api, useAction } from "@/lib/client/hooks";
import { sharedWith } from "@/lib/client/sharing-words";
import { nameOfSoftware, referenceTo } from "@/lib/client/software-words";
import { formatBytes, someOf } from "@/lib/model";
import type { Software } from "@/lib/protocol";

type Build = Software["builds"][number];

const LOOKS = {
  building: { ...JOB_LOOKS.active, label: "Building" },
  failed: JOB_LOOKS.failed,
  ready: { ...JOB_LOOKS.succeeded, label: "Ready" },
};
/** Of a long log, the end says most. */
const SHOWN_CHARACTERS = 200_000;

export function SoftwareCard({ software }: { software: Software }): ReactNode {
  const { id, owner, title, packages, names, builds, createdAt } = software;
  const user = useUserName();
  const mayChange = useIsAdmin() || owner === user;
  const build = useAction("buildSoftware");
  const remove = useAction("removeSoftware");
  const label = nameOfSoftware(software);
  const actions = (
    <span className="flex flex-wrap gap-2 text-ink">
      {(builds.length === 0 || builds.some(({ state }) => state === "failed")) && (
        <Button icon={RotateCw} onClick={() => build.mutate({ software: id })}>
          {builds.length === 0 ? "Build" : "Try again"}
        </Button>
      )}
      {names.length === 0 && <GiveName id={id} />}
      <Confirm
        question={`Delete ${label}?`}
        consequence={[
          "Its builds are deleted for good. A batch that brings the same file is built afresh, with the packages of that day.",
          ...names.map(
            ({ name, sharing }) =>
              `Nothing can then be submitted with the name ${name}, which is shared with ${sharedWith(sharing)}.`,
          ),
        ].join(" ")}
        action="Delete it"
        onConfirm={() => remove.mutate({ software: id })}
      >
        <Button icon={Trash2} aria-label={`Delete ${label}`}>
          Delete
        </Button>
      </Confirm>
    </span>
  );
  return (
    <Card title={label} aside={mayChange && actions}>
      <Problem error={build.error ?? remove.error} />
      <p className="text-muted wrap-anywhere">
        Added {owner !== user && `by ${owner} `}
        <Time at={createdAt} />
        {names.length > 0 && `, from ${title}`}. It lists {someOf(packages, 12)}.
      </p>
      {names.map((named) => (
        <Named key={named.name} software={software} named={named} mayChange={mayChange} />
      ))}
      {builds.length === 0 ? (
        <p className="text-muted">It will be built when a job needs it.</p>
      ) : (
        <ul aria-label={`Builds of ${label}`} className="divide-y divide-line rounded-md border border-line">
          {builds.map((each) => (
            <BuildRow key={each.platform} software={id} build={each} />
          ))}
        </ul>
      )}
    </Card>
  );
}

function GiveName({ id }: { id: string }): ReactNode {
  return (
    <FormDialog
      trigger={<Button icon={Tag}>Name</Button>}
      title="Give it a name"
      description="Batches can then use it without its file, and it can be shared."
      action="Save"
      onValues={({ name = "" }) => api.call("nameSoftware", { software: id, name: name.trim() })}
    >
      <TextField label="Name" name="name" spellCheck={false} autoCapitalize="none" required />
    </FormDialog>
  );
}

function Named({
  software,
  named: { name, sharing, mayUse },
  mayChange,
}: {
  software: Software;
  named: Software["names"][number];
  mayChange: boolean;
}): ReactNode {
  const reference = referenceTo(software, name, useUserName());
  const isAdmin = useIsAdmin();
  return (
    <div className="flex flex-wrap items-center justify-between gap-2">
      <p className="text-muted wrap-anywhere">
        {mayUse && (
          <>
            Choose it in a form, or write <code className="text-ink">software = {reference}</code> in a submit
            file.{" "}
          </>
        )}
        {mayChange && `Shared with ${sharedWith(sharing)}.`}
      </p>
      {mayChange && (
        <ShareDialog
          name={reference}
          description="Their jobs can use it, and read all its files. If you take that back, the batches that they have already submitted still run."
          sharing={sharing}
          offersEveryone={isAdmin}
          onSave={(next) => api.call("nameSoftware", { software: software.id, name, sharing: next })}
        />
      )}
    </div>
  );
}

function BuildRow({ software, build }: { software: string; build: Build }): ReactNode {
  const { platform, state, batch, endedAt, reason, unpackedBytes, hasLog } = build;
  const [shown, setShown] = useState<"lock" | "log">();
  const files = [...(state === "ready" ? ["lock" as const] : []), ...(hasLog ? ["log" as const] : [])];
  return (
    <li className="space-y-2 px-3 py-2">
      <div className="flex min-h-8 flex-wrap items-center gap-x-4 gap-y-1">
        <span className="font-medium">{platform}</span>
        <StateLabel look={LOOKS[state]} />
        {unpackedBytes !== null && <span className="text-muted">{formatBytes(unpackedBytes)}</span>}
        <span className="grow text-muted">{endedAt && <Time at={endedAt} />}</span>
        {state === "building" && batch !== null && <TextLink href={`/jobs/${batch}.0`}>Follow the build</TextLink>}
        {files.map((file) => (
          <Button key={file} aria-expanded={shown === file} onClick={() => setShown(shown === file ? undefined : file)}>
            {file === "lock" ? "Lock" : "Log"}
          </Button>
        ))}
      </div>
      {reason && <Code>{reason}</Code>}
      {shown && files.includes(shown) && <BuildFile request={{ software, platform, file: shown }} endedAt={endedAt} />}
    </li>
  );
}

function BuildFile({
  request,
  endedAt,
}: {
  request: { software: string; platform: string; file: "lock" | "log" };
  endedAt: string | null;
}): ReactNode {
  const query = useQuery({
    queryKey: ["downloadBuildFile", request, endedAt],
    queryFn: async () => ({ text: await (await api.open("downloadBuildFile", request)).text() }),
  });
  return (
    <>
      <Loaded query={query}>{({ text }) => <Code>{text.slice(-SHOWN_CHARACTERS)}</Code>}</Loaded>
      <a href={api.urlOf("downloadBuildFile", request)} download className={buttonClass("quiet")}>
        Download the {request.file}
      </a>
    </>
  );
}
