"use client";

import { Plus, Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { FileDrop } from "@/components/files/file-drop";
import { FileSet, useFileSet } from "@/components/files/file-set";
import { Button } from "@/components/kit/button";
import { Confirm } from "@/components/kit/confirm";
import { Loaded, Problem } from "@/components/kit/feedback";
import { binding, CheckField, namesIn, TextField } from "@/components/kit/field";
import { Card, PageHeader } from "@/components/kit/layout";
import { useRemoval } from "@/components/kit/undo";
import { useUrlState } from "@/components/kit/url-state";
import { SoftwareFields } from "@/components/software/software-fields";
import { programsAmong, softwareFor } from "@/components/submit/guesses";
import { NeedsFields } from "@/components/submit/needs-fields";
import { ArgumentsField, ProgramFields } from "@/components/submit/program-fields";
import { api, useApi, useChange } from "@/lib/client/hooks";
import { sharedWith } from "@/lib/client/sharing-words";
import { checkApplication, needsIn, type NeedsTexts, runnerFor, textsOfNeeds, USUAL_NEEDS } from "@/lib/formats";
import { type ApplicationDefinition, invalid, type Runner, type Sharing } from "@/lib/model";
import type { WholeApplication } from "./application-page";
import { draftOfField, type FieldDraft, FieldEditor, fieldOfDraft, nameOfField } from "./field-editor";

/** Without an id it makes a new one, from nothing or from the one that `?from=` names. */
export function ApplicationEditor({ id }: { id?: string }): ReactNode {
  const from = useUrlState("from");
  return (id ?? from) === undefined ? <EditorForm /> : <LoadedEditor id={id} source={id ?? from ?? ""} />;
}

function LoadedEditor({ id, source }: { id?: string; source: string }): ReactNode {
  const query = useApi("getApplication", { application: source });
  // A copy that an earlier page has left in the cache may be out of date.
  if (!query.data || !query.isFetchedAfterMount) return <Loaded query={query}>{() => null}</Loaded>;
  // The form is outside `Loaded`, so that what has been typed stays if somebody deletes the application meanwhile.
  return <EditorForm id={id} before={query.data} />;
}

interface Draft {
  texts: Record<"title" | "summary" | "runner" | "program" | "groups" | "users", string>;
  /** As typed or loaded. The fields that are newer follow it. */
  arguments: string;
  fields: FieldDraft[];
  needs: NeedsTexts;
  /** Undefined while a new application's is guessed. */
  software: string | undefined;
  everyone: boolean;
}

function draftOf(before: WholeApplication | undefined, isOwn: boolean): Draft {
  const {
    title = "",
    summary = "",
    runner = "upload",
    program = "",
    fields = [],
    needs = USUAL_NEEDS,
  } = before?.definition ?? {};
  const { everyone = false, groups = [], users = [] } = (isOwn && before?.sharing) || {};
  return {
    texts: { title, summary, runner, program, groups: groups.join(", "), users: users.join(", ") },
    arguments: before?.definition.arguments ?? "",
    fields: fields.map(draftOfField),
    needs: textsOfNeeds(needs),
    software: before && (before.definition.software ?? ""),
    everyone,
  };
}

function placeholdersOf(field: FieldDraft): string[] {
  if (field.type === "count") return ["number"];
  return [nameOfField(field), ...(field.type === "parts" ? ["result"] : [])].filter(Boolean);
}

/** A field that has been added since the arguments were last typed goes at their end, so that its value reaches the program. */
function withNewFields(line: string, fields: FieldDraft[], program: string): string {
  const words = fields
    .filter(({ isNew }) => isNew)
    .flatMap(placeholdersOf)
    .map((name) => `{${name}}`);
  const missing = words.filter((word) => word !== program && !line.toLowerCase().includes(word));
  return missing.length > 0 ? [line.trimEnd(), ...missing].join(" ").trimStart() : line;
}

function EditorForm({ id, before }: { id?: string; before?: WholeApplication }): ReactNode {
  const router = useRouter();
  const [set] = useState(() => new FileSet(before?.files));
  // The version that the form was filled from, whatever has been fetched since.
  const [etag] = useState(before?.etag);
  const [draft, setDraft] = useState(() => draftOf(before, id !== undefined));
  const change = (part: Partial<Draft>): void => setDraft((earlier) => ({ ...earlier, ...part }));
  const changeTexts = (part: Partial<Draft["texts"]>): void => change({ texts: { ...draft.texts, ...part } });
  const { paths } = useFileSet(set);
  const { fields, texts } = draft;
  const programs = [
    ...programsAmong(paths),
    ...fields.filter(({ type }) => type === "file").map((field) => `{${nameOfField(field)}}`),
  ];
  const isGuessed = !texts.program && texts.runner !== "installed" && paths.length > 0;
  const { program, runner } = isGuessed ? { program: programs[0] ?? "", runner: runnerFor(programs[0] ?? "") } : texts;
  const software = draft.software ?? softwareFor(paths, program, runner);
  const names = fields.flatMap(placeholdersOf);
  const line = withNewFields(draft.arguments, fields, program);
  const typeArguments = (text: string): void =>
    change({
      arguments: text,
      fields: fields.map((field) => ({ ...field, isNew: nameOfField(field) ? "" : field.isNew })),
    });
  const definitionOf = (): ApplicationDefinition => {
    if (!texts.title.trim()) throw invalid("Give the application a title.");
    const definition = {
      title: texts.title,
      summary: texts.summary,
      runner: runner as Runner,
      program,
      arguments: line,
      fields: fields.map(fieldOfDraft),
      software: software || undefined,
      needs: needsIn(draft.needs),
    };
    checkApplication(definition, paths);
    return definition;
  };
  const removal = useRemoval(fields, (all) => change({ fields: all }));
  const save = useChange(
    async () => {
      const contents = {
        definition: definitionOf(),
        files: await set.entries(),
        sharing: { everyone: draft.everyone, groups: namesIn(texts.groups), users: namesIn(texts.users) },
      };
      return id === undefined
        ? (await api.call("createApplication", contents)).id
        : api.call("replaceApplication", { application: id, ...contents, etag }).then(() => id);
    },
    (saved) => router.push(`/applications/${saved}`),
  );
  const bound = binding(texts, changeTexts);
  return (
    <>
      <PageHeader
        title={id ? "Edit application" : "New application"}
        detail="Turn a program into a form. What a user types reaches it as arguments, and never through a shell."
      >
        {id && before && <DeleteApplication id={id} sharing={before.sharing} />}
      </PageHeader>
      <div className="grid items-start gap-4 xl:grid-cols-[minmax(0,1fr)_25rem]">
        <div className="min-w-0 space-y-4">
          <Card>
            <TextField label="Title" maxLength={100} {...bound("title")} />
            <TextField label="What it does" maxLength={1_000} {...bound("summary")} />
            <FileDrop
              label="Files"
              set={set}
              hint="The program, and any data that it always needs. Those who may run it can read them."
            />
            <ProgramFields
              runner={runner}
              program={program}
              programs={programs}
              onChange={(part) => changeTexts({ runner, program, ...part })}
            />
            <SoftwareFields
              value={software}
              onChange={(text) => change({ software: text })}
              set={set}
              script={program}
            />
          </Card>
          <Card title="Fields">
            {fields.map((field, at) => (
              <FieldEditor
                key={at}
                number={at + 1}
                draft={field}
                onChange={(part) => change({ fields: fields.with(at, { ...field, ...part }) })}
                onRemove={() => removal.remove(at, `field ${at + 1}`)}
                onRaise={
                  at === 0 ? undefined : () => change({ fields: fields.toSpliced(at, 1).toSpliced(at - 1, 0, field) })
                }
              />
            ))}
            {removal.undo}
            <Button
              icon={Plus}
              onClick={() => change({ fields: [...fields, { ...draftOfField({ required: true }), isNew: "true" }] })}
            >
              Add a field
            </Button>
            <ArgumentsField value={line} names={names} onChange={typeArguments} />
          </Card>
          <Card title="What each job usually needs">
            <NeedsFields needs={draft.needs} onChange={(part) => change({ needs: { ...draft.needs, ...part } })} />
          </Card>
        </div>
        <div className="min-w-0 xl:sticky xl:top-4">
          <Card title="Share and save">
            <CheckField
              label="Everyone may run it"
              checked={draft.everyone}
              onChange={({ target }) => change({ everyone: target.checked })}
            />
            {!draft.everyone && (
              <>
                <TextField label="Users who may" hint="Names, separated by commas." {...bound("users")} />
                <TextField label="Groups who may" {...bound("groups")} />
              </>
            )}
            <Problem error={save.error} />
            <div className="grid">
              <Button tone="primary" disabled={save.isPending || save.isSuccess} onClick={() => save.mutate(undefined)}>
                Save
              </Button>
            </div>
          </Card>
        </div>
      </div>
    </>
  );
}

function DeleteApplication({ id, sharing }: { id: string; sharing: Sharing }): ReactNode {
  const router = useRouter();
  const remove = useChange(
    () => api.call("deleteApplication", { application: id }),
    () => router.push("/applications"),
  );
  return (
    <>
      <Problem error={remove.error} />
      <Confirm
        question="Delete this application?"
        consequence={`It is shared with ${sharedWith(sharing)}, and nobody can run it again. Its batches and their results stay.`}
        action="Delete it"
        onConfirm={() => remove.mutate(undefined)}
      >
        <Button tone="danger" icon={Trash2}>
          Delete
        </Button>
      </Confirm>
    </>
  );
}
