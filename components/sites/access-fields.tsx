import type { ReactNode } from "react";
import { type Bound, TextArea, TextField } from "@/components/kit/field";
import type { SiteAccess, SiteSecrets } from "@/lib/model";
import type { SiteText } from "./site-draft";

interface Props {
  by: SiteAccess["by"];
  bound: (key: SiteText) => Bound;
  /** The secrets that the site has already. */
  kept: (keyof SiteSecrets)[];
}

export function AccessFields({ by, bound, kept }: Props): ReactNode {
  const secret = (key: keyof SiteSecrets, label: string, hint: string): ReactNode => (
    <TextArea
      label={label}
      hint={`${hint} It is never shown again.`}
      placeholder={kept.includes(key) ? "One is stored. Paste another to replace it." : undefined}
      autoComplete="off"
      {...bound(key)}
    />
  );
  if (by === "local")
    return <p className="text-muted">Its commands run on the portal&apos;s machine, as the portal&apos;s user.</p>;
  if (by === "rest")
    return (
      <>
        <TextField label="Address" placeholder="https://ce.example.edu/arex" required {...bound("url")} />
        <div className="grid gap-4 md:grid-cols-3">
          {secret("certificate", "Certificate and its key", "In PEM form, one after the other.")}
          {secret("token", "Or a token", "In place of a certificate.")}
          <TextArea
            label="Authority's certificate"
            hint="Give it if the site's authority is not a public one."
            {...bound("authority")}
          />
        </div>
      </>
    );
  return (
    <>
      <div className="grid gap-4 sm:grid-cols-3">
        <TextField label="Host" placeholder="login.example.edu" required {...bound("host")} />
        <TextField label="Port" inputMode="numeric" {...bound("port")} />
        <TextField label="User" required {...bound("user")} />
      </div>
      <div className="grid gap-4 md:grid-cols-2">
        <TextArea
          label="Host key"
          hint="Paste the key as the site's admins publish it, or its line of known_hosts. No other key is accepted."
          required
          {...bound("hostKey")}
        />
        {secret("sshKey", "Private key", "With no passphrase.")}
      </div>
    </>
  );
}
