"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import type { Draft } from "@/components/drafts/saver";
import { DraftNote, fileSetOf, useKeptDraft, WithDraft } from "@/components/drafts/with-draft";
import { FileDrop } from "@/components/files/file-drop";
import { useFileSet } from "@/components/files/file-set";
import { TextLink } from "@/components/kit/button";
import { Loaded, Notice } from "@/components/kit/feedback";
import { Card, PageHeader } from "@/components/kit/layout";
import { useBatchForm } from "@/components/submit/form-submission";
import { typedIn } from "@/components/submit/guesses";
import { type BatchCopy, ownFilesOf, useCopy } from "@/components/submit/with-copy";
import { useApi } from "@/lib/client/hooks";
import { type BatchForm, settingsTextOf, templateWithEdits } from "@/lib/formats";
import type { Batch } from "@/lib/protocol";
import { carryOverFields, carryOverFiles, carryOverText } from "./carry-over";
import { revisePage } from "./choices";
import { DescribedRevision } from "./described-revision";
import { type Corrected, ReviseLayout } from "./revise-layout";
import { SettingsRevision } from "./settings-revision";

export function RevisePage({ id }: { id: number }): ReactNode {
  const query = useApi("getBatch", { batch: id });
  const { part, matlabRun } = query.data ?? {};
  const whole = part ? revisePage(part.workflow) : matlabRun ? `/matlab/${matlabRun}/correct` : undefined;
  const router = useRouter();
  useEffect(() => void (whole && router.replace(whole)), [router, whole]);
  // What was read before the page opened may be of an earlier revision.
  if (whole || (query.data && !query.isFetchedAfterMount)) return null;
  return <Loaded query={query}>{(batch) => <WithLatest batch={batch} />}</Loaded>;
}

/** What has been typed, in whichever of the two a batch has. */
interface Values {
  form?: Partial<BatchForm>;
  settings?: string;
  /** The revision that is being corrected. */
  base: number;
}

function WithLatest({ batch }: { batch: Batch }): ReactNode {
  const [base] = useState(batch.latestRevision);
  const latest = useApi("getRevision", { batch: batch.id, revision: base });
  const copy = useCopy(batch.id);
  return (
    <Loaded query={latest}>
      {(revision) => (
        <Loaded query={copy}>
          {(copied) => (
            <WithDraft<Values> form={`revise/${batch.id}`}>
              {(draft) => {
                const props = { batch, base, latest: revision, copy: copied };
                return draft && draft.values.base !== base ? (
                  <CarriedOver {...props} draft={draft} />
                ) : (
                  <Correcting {...props} draft={draft} />
                );
              }}
            </WithDraft>
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

type Props = Omit<Corrected, "set"> & { copy: BatchCopy; draft?: Draft<Values> };
type Revision = Corrected["latest"];

/** For a draft that was begun before the latest revision was made. */
function CarriedOver({ draft, ...props }: Props & { draft: Draft<Values> }): ReactNode {
  const { batch, base, latest, copy } = props;
  const query = useApi("getRevision", { batch: batch.id, revision: draft.values.base });
  const carried = useMemo(
    () => query.data && carriedOver(draft, query.data, { base, latest, copy }),
    [draft, query.data, base, latest, copy],
  );
  return <Loaded query={query}>{() => <Correcting {...props} draft={carried} />}</Loaded>;
}

const settingsIn = ({ template, edits }: Revision): string =>
  template ? settingsTextOf(templateWithEdits(template, edits)) : "";

const formIn = (origin: BatchCopy["origin"] | undefined, files: Revision["files"]): Partial<BatchForm> =>
  typedIn(
    { ...origin?.values },
    files.map(({ path }) => path),
  );

function carriedOver(
  draft: Draft<Values>,
  earlier: Revision,
  { base, latest, copy }: Omit<Props, "batch">,
): Draft<Values> {
  const { form, settings } = draft.values;
  const { entries: drafted = [], lost = [] } = draft.files.files ?? {};
  const present = form ? ownFilesOf(copy) : latest.files;
  const entries = carryOverFiles({ earlier: earlier.files, drafted, latest: present });
  const values: Values = { base, form };
  if (form && copy.origin?.form === "batch")
    values.form = carryOverFields({
      earlier: formIn(earlier.template?.origin, drafted),
      drafted: form,
      latest: formIn(copy.origin, drafted),
    });
  if (settings !== undefined)
    values.settings = carryOverText({ earlier: settingsIn(earlier), drafted: settings, latest: settingsIn(latest) });
  return { ...draft, values, files: { files: { entries, lost } } };
}

function Correcting({ copy, draft, ...rest }: Props): ReactNode {
  const { batch, base, latest } = rest;
  const isFromForm = copy.origin?.form === "batch";
  const [set] = useState(() => fileSetOf(draft?.files.files, isFromForm ? ownFilesOf(copy) : latest.files));
  const [values, setValues] = useState<Values>(
    () => draft?.values ?? { base, form: isFromForm ? typedIn({ ...copy.origin?.values }, set.view.paths) : undefined },
  );
  useKeptDraft(
    values,
    useMemo(() => new Map([["files", set]]), [set]),
  );
  const { paths } = useFileSet(set);
  const corrected = { ...rest, set };
  const ownFile = paths.find((path) => path === latest.template?.source?.file);
  // Only the command line can read its own description again, since that has its macros, its includes and its lists.
  const description = latest.workflow?.file ?? (batch.folder === null ? ownFile : undefined);
  const aside = ownFile && !description ? ` ${ownFile} is only an input here, so change the settings below.` : "";
  const filesCard = (
    <Card>
      <FileDrop label="Files" set={set} hint={`Edit a file in place, or add its corrected version.${aside}`} />
    </Card>
  );
  return (
    <>
      <PageHeader
        title={`Correct ${batch.name}`}
        detail={
          <>
            You are changing revision {base} of{" "}
            <TextLink href={`/batches/${batch.id}`}>
              {batch.kind === "workflow" ? "workflow" : "batch"} {batch.id}
            </TextLink>
            . Finished results stay, and you choose what runs again.
          </>
        }
      />
      <DraftNote />
      {batch.latestRevision > base && (
        <Notice>
          It has had revision {batch.latestRevision} since. Reload the page to carry your changes over to that.
        </Notice>
      )}
      {values.form ? (
        <FormRevision
          corrected={corrected}
          typed={values.form}
          onChange={(part) => setValues((before) => ({ base, form: { ...before.form, ...part } }))}
          filesCard={filesCard}
        />
      ) : description !== undefined ? (
        <DescribedRevision corrected={corrected} path={description}>
          {filesCard}
        </DescribedRevision>
      ) : (
        latest.template && (
          <SettingsRevision
            corrected={corrected}
            stored={latest.template}
            typed={values.settings}
            onChange={(settings) => setValues({ base, settings })}
          >
            {filesCard}
          </SettingsRevision>
        )
      )}
    </>
  );
}

function FormRevision({
  corrected,
  ...props
}: { corrected: Corrected } & Omit<Parameters<typeof useBatchForm>[0], "set">): ReactNode {
  const { submissionPreview, compose, cards } = useBatchForm({ ...props, set: corrected.set });
  return (
    <ReviseLayout
      corrected={corrected}
      submissionPreview={submissionPreview}
      compose={async () => ({ ...(await compose(0)), includesEdits: true })}
    >
      {cards}
    </ReviseLayout>
  );
}
