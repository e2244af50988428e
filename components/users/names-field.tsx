import type { ComponentProps, ReactNode } from "react";
import { Notice } from "@/components/kit/feedback";
import { namesIn, TextField } from "@/components/kit/field";
import { useApi } from "@/lib/client/hooks";
import { didYouMean } from "@/lib/model";

type Props = ComponentProps<typeof TextField> & { value: string };

const MOST_NOTED = 3;

function NamesField({ unknown, ...field }: Props & { unknown: string[] }): ReactNode {
  return (
    <div className="min-w-0 space-y-2">
      <TextField autoCapitalize="none" spellCheck={false} {...field} />
      <div aria-live="polite">{unknown.length > 0 && <Notice>{unknown.slice(0, MOST_NOTED).join("\n")}</Notice>}</div>
    </div>
  );
}

/** For an admin. A name with no account may still be saved, since a campus account is made only at its first sign-in. */
export function UsersField(field: Props): ReactNode {
  const known = useApi("listUsers", {}).data?.users.map(({ name }) => name);
  const unknown = namesIn(field.value.toLowerCase()).flatMap((name) =>
    !known || known.includes(name)
      ? []
      : `There is no account for ${name}.${didYouMean(name, known) || " Check the spelling."}`,
  );
  return <NamesField {...field} unknown={unknown} />;
}

export function GroupsField(field: Props): ReactNode {
  const known = useApi("getRules", {}).data?.groups.map(({ name }) => name);
  const unknown = namesIn(field.value).flatMap((name) =>
    !known || known.includes(name)
      ? []
      : `There is no group ${name}.${didYouMean(name, known) || " Add it under Shares first."}`,
  );
  return <NamesField {...field} unknown={unknown} />;
}
